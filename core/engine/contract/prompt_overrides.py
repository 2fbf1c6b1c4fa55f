"""A project's own prompts. They are read once and frozen in the contract, so a worker cannot rewrite its judge's."""

from pathlib import Path

from loopboard.core.formats import textfile
from loopboard.core.missions import prompts
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import listing, nearest

FOLDER = "loops/prompts"
# Without these a worker would not know what it is to work on.
_NEEDED = {"goal", "change", "criterion", "candidates", "work", "spec", "focus"}


def read(project: Path, named: str | None) -> tuple[dict[str, str], list[str]]:
    """Each by its name, and what the user should be told about them."""
    folder, known = Path(named or project / FOLDER), prompts.built_in()
    if named and not folder.is_dir():
        raise BadInput("`prompts` is not a folder", "`loopboard prompts --copy NAME` starts one.", file=folder)
    found, warnings = {}, []
    for path in sorted(folder.glob("*.md")):
        name = path.stem
        if name not in known and not (name.startswith("persona-") and name.replace("-", "").isalnum()):
            close = nearest(name, known)
            warnings.append(
                f"{path} is not the name of a prompt, so it is not used."
                + (f" Did you mean {close}.md?" if close else "")
            )
            continue
        found[name] = text = textfile.decode(textfile.read_bytes(path), path)
        if not text.strip():
            raise BadInput("this prompt is empty", "Write it, or remove the file to use the built-in one.", file=path)
        if lost := _NEEDED.intersection(prompts.placeholders(known.get(name, ""))).difference(
            prompts.placeholders(text)
        ):
            warnings.append(
                f"{path} leaves out {listing([f'${each}' for each in sorted(lost)])}, so its worker is not told that."
            )
    return found, warnings
