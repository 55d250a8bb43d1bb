"""Which variable departs from MAR, and in what units delta is measured."""

from dataclasses import dataclass

import numpy as np

from mdteach.inputs.arguments import one_of
from mdteach.inputs.errors import DataError, figures, listing, unknown
from mdteach.inputs.formulas.expressions import Rule
from mdteach.inputs.studies import Studies
from mdteach.inputs.variables import Variable
from mdteach.models.analysis import Analysis
from mdteach.numerics.arrays import Array


@dataclass(frozen=True)
class Departure:
    """A variable, and for each row what a delta of 1 is multiplied by."""

    variable: Variable
    sd: float  # 1 unless delta is in SDs
    multiplier: Array
    units: str  # a clause for a sentence
    focus: str

    @property
    def is_binary(self) -> bool:
        """Whether delta is then a log odds ratio."""
        return self.variable.kind == "binary"


def read_departure(analysis: Analysis, name: str, scale: str, multiplier: str | None) -> Departure:
    """Check the options that both families of sensitivity analysis take."""
    one_of("scale", scale, ["units", "sd"])
    if name not in analysis.formula.variables:
        raise unknown("variable of the formula", name, analysis.formula.variables)
    variable = analysis.studies[name]
    if variable.kind not in ("continuous", "binary") or (
        variable.kind == "binary" and scale == "sd"
    ):
        raise DataError(
            f"{name!r} is {variable.kind}. Delta needs a number, or a binary variable with "
            "scale='units'."
        )
    if np.nanmin(variable.values) == np.nanmax(variable.values):
        raise DataError(f"{name!r} is constant where it is observed, so delta has no scale.")
    sd = float(np.nanstd(variable.values, ddof=1)) if scale == "sd" else 1.0
    units = (f", in observed SDs of {figures(sd)}" if scale == "sd" else "") + (
        f", times {multiplier}" if multiplier else ""
    )
    slopes = [p for p in analysis.parameters if p.column is not None]
    own = [p.name for p in slopes if name in analysis.sources[p.column or 0]]
    return Departure(
        variable,
        sd,
        _multiplier(analysis.studies, multiplier),
        units,
        own[0] if own else slopes[-1].name,
    )


def _multiplier(studies: Studies, text: str | None) -> Array:
    if text is None:
        return np.ones(studies.rows)
    rule = Rule(text, studies.names)
    values = rule.values(studies)[0]
    if np.isnan(values).any():
        raise DataError(
            f"The multiplier reads {listing(rule.reads)}, which must be known in every row."
        )
    return values
