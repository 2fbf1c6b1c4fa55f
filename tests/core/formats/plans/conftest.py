import pytest

from support.plans import PLAN_READERS


class ConsentRequests:
    """A folder with plans in it, read as the engine reads them."""

    def __init__(self, root):
        self.root = root

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, *names):
        for self.kind, self.format in PLAN_READERS.items():
            if paths := self.format.recognise([self.root / name for name in names]):
                self.paths = paths
                self.reading = self.format.read(paths, self.root)
                self.warnings = "\n".join(self.reading.warnings)
                return self.reading.units
        return None

    def load(self, name, content):
        self.write({name: content})
        return self.read(name)

    def mark(self, unit):
        return self.format.mark(self.paths, unit, "Built it.")

    def unmark(self, *units):
        return self.format.unmark(self.paths, units)

    def text(self, name):
        return (self.root / name).read_text()


@pytest.fixture
def desk(tmp_path):
    return ConsentRequests(tmp_path)


@pytest.fixture(scope="session")
def new_desk(tmp_path_factory):
    return lambda: ConsentRequests(tmp_path_factory.mktemp("desk"))
