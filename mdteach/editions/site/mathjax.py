"""The files of MathJax that a site needs, to show its formulas with no network."""

import json
import shutil
from pathlib import Path
from typing import Any

from mdteach.workspace.storage import StorageError

# Version 3's tex-svg-full.js holds its font and every TeX command, and lists them in this way.
SELF_CONTAINED = b'"input/tex-full","output/svg"'
FONT = "@mathjax/mathjax-newcm-font"
ADVICE = "Run 'npm install mathjax', and give --mathjax the folder node_modules/mathjax."


def copy_mathjax(given: Path, static: Path) -> dict[str, Any]:
    """Copy it among the site's static files, and return the settings for Sphinx to load it.

    `given` is npm's package, any script in it, or a lone copy of version 3's tex-svg-full.js.
    """
    if not given.exists():
        raise StorageError(f"There is no {given}. {ADVICE}")
    given, target = given.resolve(), static / "mathjax"
    package, version = _package_of(given)
    if version == "4":
        return _copy_version_4(package, target)
    if version not in ("3", None):
        raise StorageError(f"{package} is MathJax {version}, not 3 or 4. {ADVICE}")
    script = package / "es5/tex-svg-full.js" if version else given
    if not script.is_file() or SELF_CONTAINED not in script.read_bytes():
        raise StorageError(
            f"{script} is not all of MathJax, so formulas would be left as raw TeX. {ADVICE}"
        )
    target.mkdir(parents=True)
    shutil.copyfile(script, target / "tex-svg-full.js")
    return {"mathjax_path": "mathjax/tex-svg-full.js"}


def _package_of(path: Path) -> tuple[Path, str | None]:
    """The npm package that this is, or is a script of, and its major version if there is one."""
    for folder in (path, *path.parents[:2]):
        if (folder / "package.json").is_file():
            described = json.loads((folder / "package.json").read_bytes())
            if described.get("name") == "mathjax":
                return folder, described["version"].partition(".")[0]
    return path, None


def _copy_version_4(package: Path, target: Path) -> dict[str, Any]:
    """Its script fetches rarer commands, rarer letters and speech as a page needs them."""
    parts = {name: package / name for name in ("tex-svg.js", "input", "a11y", "sre", "LICENSE")}
    parts["font/svg"] = package.parent / FONT / "svg"
    if absent := [str(path) for path in parts.values() if not path.exists()]:
        raise StorageError(f"MathJax 4 needs {absent[0]}, which is absent. {ADVICE}")
    for name, path in parts.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        path.copy(target / name)
    # A page opened from a disk cannot start the speech engine, so screen readers get MathML.
    menu = {"enrich": False, "speech": False, "braille": False, "assistiveMml": True}
    return {
        "mathjax_path": "mathjax/tex-svg.js",
        "mathjax4_config": {
            "output": {"fontPath": "[mathjax]/font"},
            "options": {"menuOptions": {"settings": menu}},
        },
    }
