"""Every control of every widget, at both ends."""

import io

import ipywidgets
import matplotlib.pyplot as plt
import pytest
from PIL import Image

import mdteach as md
from mdteach.widgets.controls import slider
from mdteach.widgets.explorer import Explorer

NAMES = [name for name in md.widgets.__all__ if name != "Player"]


def ends(control):
    if isinstance(control, ipywidgets.Dropdown):
        return [option[1] if isinstance(option, tuple) else option for option in control.options]
    if isinstance(control, ipywidgets.Checkbox):
        return [False, True]
    return [control.min, control.max]


def state(widget):
    assert not any(
        word in widget.text for word in ("cannot be analysed", "Warning:", "nan%", " nan")
    )
    assert any(character.isdigit() for character in widget.text)
    return bytes(widget.picture.value), widget.text


def corners(choices):
    """Every combination, in an order that changes one control at a time and the first least."""
    if not choices:
        return [()]
    rest = corners(choices[1:])
    return [(value, *tail) for k, value in enumerate(choices[0]) for tail in rest[:: (-1) ** k]]


@pytest.fixture(scope="module", params=NAMES)
def widget(request):
    return getattr(md.widgets, request.param)()


def test_a_static_page_gets_a_picture_with_a_description(widget):
    bundle = widget._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in bundle
    assert len(Image.open(io.BytesIO(bundle["image/png"])).getcolors(1 << 24)) > 20
    assert len(widget.alt) > 40
    assert "alt=" in bundle["text/html"]


@pytest.mark.slow
def test_each_control_changes_the_picture_and_can_be_undone(widget):
    first = state(widget)
    for label, control in widget.controls.items():
        start = control.value
        control.value = next(value for value in reversed(ends(control)) if value != start)
        assert state(widget)[0] != first[0], f"{label} does nothing"
        control.value = start
        assert state(widget) == first
    assert not plt.get_fignums()


@pytest.mark.slow
def test_every_corner_of_the_controls(widget):
    costly = getattr(widget, "background_controls", ())
    controls = [widget.controls[k] for k in sorted(widget.controls, key=lambda k: k not in costly)]
    for corner in corners([ends(control) for control in controls]):
        for control, value in zip(controls, corner, strict=True):
            control.value = value
        state(widget)


class Fragile(Explorer):
    def __init__(self):
        super().__init__(rows=slider("Rows", 50, 1, 50, 1))

    def background(self, figure, settings):
        self.ax = figure.subplots()

    def draw(self, settings):
        self.ax.plot([0, 1], [0, 1])
        fit = md.listwise("Y ~ X1", md.scenarios.regression(n=settings.rows).sample(1))
        return f"<{fit.nobs}> rows"


def test_a_refusal_is_shown_and_the_widget_recovers():
    widget = Fragile()
    widget.controls["rows"].value = 1
    assert "Too few rows" in widget.text
    widget.controls["rows"].value = 20
    assert "&lt;20&gt; rows" in widget.children[-1].value
    assert not widget.ax.lines
