"""What the user asked of an imputation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mdteach.inputs.arguments import Names
from mdteach.inputs.formulas.expressions import Rule
from mdteach.inputs.survey import SurveyDesign


@dataclass(frozen=True)
class Settings:
    """The choices that `md.mice` and `md.mi` document."""

    method: Any = None
    predictors: Any = None
    visit: Names = None
    iterations: int = 10
    donors: int = 5
    subject: str | None = None
    random: Names = None
    derived: Mapping[str, Rule] = field(default_factory=dict)
    conditions: Mapping[str, Rule] = field(default_factory=dict)
    time: str | None = None  # if each visit had a model of its own
    compatible: bool | None = None
    terms: Mapping[str, Names] | None = None  # by target, in place of a search
    survey: SurveyDesign | None = None
    learns_from: int | None = None  # the number of rows, if later ones are only to be filled
    needed: Mapping[str, list[str]] = field(default_factory=dict)  # by target, whatever else it has
