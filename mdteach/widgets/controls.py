"""Controls of one size and style."""

from collections.abc import Mapping, Sequence
from typing import Any

import ipywidgets
import traitlets

from mdteach.simulation.scenarios import STANDARD

_LOOK = {"style": {"description_width": "150px"}, "layout": {"width": "410px"}}


def _share() -> traitlets.CFloat:
    return traitlets.CFloat().tag(
        sync=True,
        to_json=lambda share, _: round(100 * share, 8),
        from_json=lambda percent, _: round(percent / 100, 10),
    )


class PercentSlider(ipywidgets.FloatSlider):
    """A share in Python and a percentage in the browser, which reads a typed "20%" as 20."""

    value, min, max, step = _share(), _share(), _share(), _share()


def slider(
    label: str,
    value: float,
    low: float,
    high: float,
    step: float,
    *,
    form: str = "",
    live: bool = True,
) -> ipywidgets.ValueWidget:
    """A slider, of whole numbers if `step` is one.

    `form` is a d3 format such as ".0%". Pass ``live=False`` if a redraw reruns a simulation
    study: it then happens when the handle is let go.
    """
    whole = isinstance(step, int)
    kind = ipywidgets.IntSlider if whole else ipywidgets.FloatSlider
    if form.endswith("%"):
        kind, label, form = PercentSlider, f"{label} (%)", form.replace("%", "f")
    return kind(
        value=value,
        min=low,
        max=high,
        step=step,
        description=label,
        readout_format=form or ("d" if whole else ".2f"),
        continuous_update=live,
        **_LOOK,
    )


def menu(
    label: str, options: Mapping[str, Any] | Sequence[str], **first: Any
) -> ipywidgets.ValueWidget:
    """A drop-down of labels, or of {label: value}. It starts at `value=`, or else at the top."""
    pairs = list(options.items()) if isinstance(options, Mapping) else list(options)
    return ipywidgets.Dropdown(options=pairs, description=label, **first, **_LOOK)


def scenario_menu(**first: Any) -> ipywidgets.ValueWidget:
    """A drop-down of the standard scenarios that have missing values."""
    return menu("Scenario", {label: name for name, label in STANDARD.items() if name}, **first)


def switch(label: str, value: bool = False) -> ipywidgets.ValueWidget:
    """A check box."""
    return ipywidgets.Checkbox(value, description=label, indent=False, layout={"width": "200px"})
