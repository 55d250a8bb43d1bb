"""Interactive pictures. Each is a class: call it as a cell's last line to show it.

A widget lives in the file that has its name, such as `live_study.py` for `LiveStudy`, and is
loaded when first used.

Examples
--------
>>> import mdteach as md
>>> list(md.widgets.LiveStudy().controls)
['missing', 'share', 'n']
"""

import pkgutil
from importlib import import_module
from typing import Any

_SHARED = ("controls", "explorer", "looks")
_FILES = {
    "".join("EM" if word == "em" else word.title() for word in stem.split("_")): module.name
    for module in pkgutil.walk_packages(__path__, f"{__name__}.")
    if not module.ispkg and (stem := module.name.rpartition(".")[2]) not in _SHARED
}
__all__ = sorted(_FILES)


def __getattr__(name: str) -> Any:
    if name not in _FILES:
        raise AttributeError(f"There is no widget {name!r}. Choose from {', '.join(__all__)}.")
    return getattr(import_module(_FILES[name]), name)


def __dir__() -> list[str]:
    return __all__
