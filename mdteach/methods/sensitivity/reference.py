"""Reference-based imputation for trials (Carpenter, Roger and Kenward, 2013)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Seed, generator, one_of, warn_of_unused, whole_number
from mdteach.inputs.errors import DataError
from mdteach.inputs.studies import MAX_CELLS, Studies, Types
from mdteach.methods.conventional.listwise import refit
from mdteach.methods.imputation.combining.pooling import PooledResult, fit_each, rubins_rules
from mdteach.methods.imputation.draws import Draws
from mdteach.methods.imputation.imputations import Imputations
from mdteach.methods.imputation.recording import MAX_M
from mdteach.methods.sensitivity.conditional_means import ConditionalMeans
from mdteach.methods.sensitivity.events import STRATEGIES
from mdteach.methods.sensitivity.trial_data import Trial, by_subject
from mdteach.methods.sensitivity.trial_model import TrialModel
from mdteach.methods.sensitivity.trial_results import RUBINS_VARIANCE, JackknifedTrial, PooledTrial
from mdteach.models.choosing import FamilyChoice, set_up
from mdteach.numerics.arrays import Array
from mdteach.results.estimator import estimator
from mdteach.results.fit import Method
from mdteach.results.result import Result

INFERENCES = {"rubin": "multiple imputation", "jackknife": "conditional mean imputation"}


@estimator
def reference_based(
    formula: str,
    data: pd.DataFrame,
    *,
    subject: str,
    time: str,
    arm: str,
    reference: Any,
    method: str = "J2R",
    events: pd.DataFrame | str | None = None,
    inference: str = "rubin",
    imputation_model: str | None = None,
    m: int = 100,
    family: FamilyChoice = None,
    se: str | None = "model",
    types: Types = None,
    rng: Seed = None,
) -> PooledTrial | JackknifedTrial:
    """Analyse a trial's last visit, imputing what follows an intercurrent event by a strategy.

    The visits after baseline are jointly normal, with the formula's terms at each. Missing values
    before an event are imputed under MAR. A value observed after one stays in the analysis, and
    stays out of the imputation model unless the strategy is MAR.

    Parameters
    ----------
    formula
        The model for one visit. Its predictors must be traits of the subject, with no missing
        values: "CHG ~ arm + BASE". Every visit is taken to follow treatment, unless the formula has
        the term `baseline`, which stands for the outcome at the first visit: "y ~ arm + baseline".
        For a responder, write "I(CHG <= -5) ~ arm + BASE" with ``family="binomial"``.
    data, subject, time
        As for `gee`.
    arm, reference
        The column of arms, and the arm to refer to.
    method
        The strategy: "J2R" (jump to reference), "CR" (copy reference), "CIR" (copy increments),
        "LMCF" (last mean carried forward), "MAR", "retrieved" (as those followed up after their
        event), or "hypothetical" (set later values aside, and impute under MAR).
    events
        A table with a row for each event: the `subject`, the first affected visit as `time` and,
        in place of `method`, a "strategy". Or a column of `data` that holds that visit. By default
        the event is leaving the trial.
    inference
        "rubin" imputes m times. Its variance keeps about the information loss of MAR, and is
        conservative. "jackknife" uses conditional means, as R's rbmi can: it gives the variance
        over repeated trials, and has no Monte Carlo error.
    imputation_model
        "shared", for one covariance and one set of coefficients, or "by arm". The default is
        "by arm" for Rubin's rules and "shared" for the jackknife.
    m, rng
        The number of imputations, and a seed or generator. One seed gives every method the same
        random draws.
    family, se, types
        As for `listwise`.

    Returns
    -------
    Result
        With `by_visit()`, `at_visit(visit)`, `effects()`, the `estimand` and the `disposition`.

    Examples
    --------
    >>> import mdteach as md
    >>> trial = {"subject": "id", "time": "month", "arm": "arm", "reference": "control"}
    >>> md.reference_based("y ~ arm + baseline", md.datasets.trial(), **trial, rng=1).terms
    ('Intercept', 'arm[T.treatment]', 'baseline')
    """
    studies = Studies.of(data, types)
    trial = by_subject(formula, studies, subject, time, arm, reference, events, method)
    model, how = (
        set_up_trial(trial, inference, imputation_model, family, se, m),
        method_of(trial, inference),
    )
    if inference == "jackknife":
        analyse = partial(_jackknifed, ConditionalMeans.of(model), how)
        return JackknifedTrial(analyse(-1).arrays, trial, model.about(-1), analyse)
    imputed = ImputedTrial.of(model, how, m, generator(rng))
    last = imputed.analyse(-1)
    return PooledTrial(last.arrays, last.fits, trial, model.about(-1), imputed.analyse)


def set_up_trial(
    trial: Trial, inference: str, kind: str | None, family: FamilyChoice, se: str | None, m: int
) -> TrialModel:
    """Check the options against each other."""
    one_of("inference", inference, INFERENCES)
    kind = kind or ("shared" if inference == "jackknife" else "by arm")
    one_of("imputation model", kind, ["shared", "by arm"])
    warn_of_unused("Conditional means are not drawn", m=inference == "jackknife" and m != 100)
    analysis = set_up(trial.formula, trial.frame, family, se or "model", trial.types)
    analysis.glm_for("md.reference_based", offsets=False)
    if inference == "jackknife" and (trial.formula.outcome.code or not analysis.model.is_linear):
        raise DataError(
            "Conditional means suit only a linear analysis of the outcome itself. For "
            f"{trial.formula.outcome.text}, use inference='rubin'."
        )
    if inference == "jackknife" and se not in ("model", None):
        raise DataError("The jackknife gives its own standard errors. Leave out se=.")
    if "Intercept" not in analysis.terms and kind == "shared":
        raise DataError("A shared imputation model needs a formula with an intercept.")
    return TrialModel(trial, analysis, kind == "shared")


def method_of(trial: Trial, inference: str) -> Method:
    """Its name and assumption follow from the strategies in use."""
    used, kind = trial.events.in_use, INFERENCES[inference]
    if len(used) > 1:
        phrase = f"{kind} with a strategy for each event"
        return Method("Strategies by event", trial.events.assumption, phrase=phrase)
    own = STRATEGIES[used[0]]
    phrase = f"{kind} within each arm" if used == ["MAR"] else f"{kind} with {own.phrase}"
    return Method(own.name, trial.events.assumption, phrase=phrase)


@dataclass(frozen=True)
class ImputedTrial:
    """m completions of every visit."""

    model: TrialModel
    method: Method
    filled: Array  # (m, subjects, visits)

    @classmethod
    def of(cls, model: TrialModel, how: Method, m: int, rng: np.random.Generator) -> ImputedTrial:
        """Draw the parameters, and then the missing values."""
        whole_number("m", m, 2, MAX_M)
        if (cells := m * model.analysed.size * len(model.members)) > MAX_CELLS:
            raise DataError(f"That takes {cells:,} cells, and the limit is {MAX_CELLS:,}. Lower m.")
        weights = np.ones((1, len(model.analysed)))
        return cls(model, how, model.fill(model.posterior(m, rng), weights, rng))

    def analyse(self, visit: int) -> PooledResult:
        """One visit, in a frame with a row for each subject."""
        model, trial = self.model, self.model.trial
        values = model.analysed[:, visit]
        frame, gaps = trial.frame.assign(**{trial.name: values}), np.isnan(values)
        studies = Studies.of(frame, trial.types | {trial.name: "continuous"})
        drawn = {trial.name: self.filled[None, :, :, visit][..., gaps]} if gaps.any() else {}
        found = Imputations(
            frame,
            Draws(studies, len(self.filled), drawn),
            dict.fromkeys(drawn, self.method.name.lower()),
            made_by=self.method,
            notes=(model.about(visit),),
            account=model.account(visit),
        )
        fits = fit_each(partial(refit, model.analysis), found)
        notes, account = (RUBINS_VARIANCE, *fits.one.notes), (*fits.one.account, RUBINS_VARIANCE)
        one = replace(fits.one, unit="subjects", notes=notes, account=account)
        return rubins_rules(replace(fits, one=one))


def _jackknifed(found: ConditionalMeans, how: Method, visit: int) -> Result:
    return Result(found.fit(visit, how))
