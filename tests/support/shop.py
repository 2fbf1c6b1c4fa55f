"""A small project for `prove`: a shop on `main`, and changes to make on a branch."""

PYTEST = ("--verify", "python -m pytest -q")
SHOP = "def total(prices):\n    amount = sum(prices)\n    return amount\n"
DISCOUNT = SHOP.replace("    return", "    if amount > 100:\n        amount = amount - 10\n    return")
BROKEN = SHOP.replace("sum", "max")


def checking(name, prices, total):
    return f"import shop\n\n\ndef test_{name}():\n    assert shop.total({prices}) == {total}\n"


OLD = {"shop.py": SHOP, "tests/test_small.py": checking("small", [1, 2], 3)}
FEATURE = {"shop.py": DISCOUNT, "tests/test_discount.py": checking("discount", [100, 1], 91)}


def write(project, files):
    for path, text in files.items():
        project.write(path, text)
    return project


def on_a_branch(project, files=OLD):
    write(project, files).without_mutants().commit().sh("git switch -qc feature")
    return project
