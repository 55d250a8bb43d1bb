"""Name what went wrong when a likelihood has no single maximum."""

import numpy as np

from mdteach.inputs.errors import listing
from mdteach.inputs.studies import Studies
from mdteach.methods.likelihood.joint_model import JointModel
from mdteach.numerics.algebra.sweep import invert
from mdteach.numerics.arrays import Array, diagonal
from mdteach.numerics.fitting.discrete import DiscreteRegression

# If the gaps inflate a variance this many times, the data say nothing about that parameter.
UNIDENTIFIED_ABOVE = 1e6
# Only separation gives the log odds of a standardised predictor such a variance.
SEPARATED_ABOVE = 1e3


def refuse_failures(studies: Studies, model: JointModel, theta: Array, converged: Array) -> None:
    """Refuse each study in which EM met a singular covariance, or never settled."""
    owners = _owners(model)
    studies.refuse(
        np.isnan(theta).any(axis=-1),
        lambda study: (
            f"The covariance matrix is singular at {owners[np.isnan(theta[study]).argmax()]!r}: it "
            "is constant, collinear with other variables, or too seldom observed. Leave one out."
        ),
    )
    studies.refuse(
        ~converged,
        lambda study: (
            "EM did not converge, so the data say very little about some parameter. "
            f"{_most_gaps(model, study)!r} has the most missing values: leave it out."
        ),
    )


def refuse_flat(
    studies: Studies, model: JointModel, complete: Array, observed: Array, cov: Array
) -> None:
    """Refuse each study whose likelihood is flat in some direction."""

    def explain(study: int) -> str:
        scale = np.sqrt(np.abs(diagonal(complete[study])))
        flattest = np.linalg.eigh(np.nan_to_num(observed[study] / np.outer(scale, scale)))[1][:, 0]
        return (
            f"The model for {_owners(model)[np.abs(flattest).argmax()]!r} is not identified: the "
            "observed data fit many values of its parameters equally well. Some variables or "
            "levels are too seldom observed together. Merge levels, or leave a variable out: "
            f"{_most_gaps(model, study)!r} has the most missing values."
        )

    inflation = diagonal(cov) / diagonal(invert(complete)[0])
    studies.refuse(~(inflation < UNIDENTIFIED_ABOVE).all(axis=-1), explain)
    for conditional, where in zip(model.conditionals, model.joint.slices, strict=True):
        if (
            isinstance(conditional.data, DiscreteRegression)
            and conditional.regressions[0].outcome == model.outcome
        ):
            variances, directions = np.linalg.eigh(cov[0, where, where])
            size = np.sqrt([np.mean(model.expanded[name] ** 2) for name in conditional.columns])
            moves = np.abs(conditional.whitening[0] @ directions[:, -1]) * size
            terms = listing(np.array(conditional.columns)[moves > 1e-2 * moves.max()])
            studies.refuse(
                variances[-1] > SEPARATED_ABOVE,
                lambda _, terms=terms: (  # type: ignore[misc]
                    f"The estimates of {terms} do not converge: they predict {model.outcome!r} "
                    "perfectly in some rows (separation). Merge rare levels, or drop the term."
                ),
            )


def _most_gaps(model: JointModel, study: int) -> str:
    return max(model.observed, key=lambda name: np.isnan(model.observed[name][study]).sum())


def _owners(model: JointModel) -> list[str]:
    return [regression.outcome for regression in model.regressions for _ in regression.names]
