"""What importing the package costs and offers."""

import subprocess
import sys

import mdteach as md


def test_import_loads_no_plotting_or_widget_library():
    used = "md.read, md.datasets, md.mi, md.fiml, md.ipw, md.pattern_mixture, md.simulate"
    code = f"import sys, mdteach as md; {used}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "seaborn", "ipywidgets", "IPython", "statsmodels"} & set(loaded)


def test_every_public_name_has_a_docstring_with_an_example():
    for module in (md, md.datasets, md.scenarios, md.plots, md.widgets):
        for name in module.__all__:
            assert name.isupper() or ">>>" in getattr(module, name).__doc__, name
