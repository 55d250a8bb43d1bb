"""Joint normal imputation by data augmentation."""

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Names, Seed, generator, name_list
from mdteach.inputs.columns import refuse_pairs_never_seen
from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.studies import Studies, Types
from mdteach.inputs.tables import takes_tables
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.draws import Draws
from mdteach.methods.imputation.imputations import Imputations
from mdteach.methods.imputation.planning.preparing import choose_variables
from mdteach.methods.imputation.recording import announced, check_sizes
from mdteach.methods.likelihood.convergence import refuse_failures
from mdteach.methods.likelihood.joint_model import Columns, JointModel, normal_conditional
from mdteach.methods.workers import IMPUTED_CELLS_PER_STREAM, lot_sizes
from mdteach.numerics.arrays import Array, zero_gaps
from mdteach.numerics.incomplete.em import run_em
from mdteach.numerics.incomplete.gap_rows import GapRows
from mdteach.numerics.incomplete.normal import NormalChain
from mdteach.numerics.progress_bar import pulse


@takes_tables
def joint_normal(
    data: pd.DataFrame,
    *,
    m: int = 20,
    iterations: int | None = None,
    exclude: Names = None,
    types: Types = None,
    rng: Seed = None,
) -> Imputations:
    """Impute incomplete numbers from one multivariate normal, given the complete columns.

    Each chain starts at the maximum-likelihood estimates. It then alternates drawing the missing
    values given the parameters, and the parameters given the completed data.

    Parameters
    ----------
    m, exclude, types, rng
        As for `md.mice`.
    iterations
        By default as many as EM needed, since the two forget their start at the same rate.

    Examples
    --------
    >>> import mdteach as md
    >>> len(md.joint_normal(md.datasets.nhanes(), m=5, rng=1))
    5
    """
    studies, stream = Studies.of(data, types), generator(rng)
    studies, variables, events = choose_variables(studies, name_list(exclude))
    check_sizes(variables, m, 1 if iterations is None else iterations)
    targets = [variable for variable in variables if variable.gaps.any()]
    if labels := [v.name for v in targets if v.kind != "continuous"]:
        raise DataError(
            f"{listing(labels)} is categorical and has missing values, so it is not normal. Use "
            "md.mice."
        )
    if not targets:
        return Imputations(data.copy(deep=False), Draws(studies, m, {}), {}, {})
    refuse_pairs_never_seen(studies, variables)
    given = {"Intercept": np.ones((1, studies.rows))}
    given |= {n: c for v in variables if not v.gaps.any() for n, c in v.named_columns().items()}
    model, lots = augment(studies, given, targets, m, iterations, stream)

    if dropped := [name for name in given if name not in model.conditionals[0].columns]:
        events.append(
            f"{listing(dropped)} is constant or collinear: left out of the imputation model."
        )
    used = {
        t.name: [v.name for v in variables if v is not t and v.name not in dropped] for t in targets
    }
    found = Imputations(
        data.copy(deep=False),
        Draws.join([draws for _, draws in lots]),
        dict.fromkeys(used, "joint normal"),
        used,
    )
    return announced(found, events)


def augment(
    studies: Studies,
    given: Columns,
    targets: list[Variable],
    m: int,
    iterations: int | None,
    rng: np.random.Generator,
) -> tuple[JointModel, list[tuple[Array, Draws]]]:
    """Run m chains: the model, and lots of standardised parameters with their drawn gaps."""
    modelled = {variable.name: variable.values for variable in targets}
    conditional = normal_conditional(given, modelled, None)
    if studies.rows < len(conditional.columns):
        raise DataError(
            f"Too few rows: a joint normal model of {listing(conditional.columns[1:])} needs at "
            "least "
            f"{len(conditional.columns)}, and there are {studies.rows}. Use fewer variables."
        )
    model = JointModel([conditional], "", [], None, modelled, modelled, studies, [])
    path, converged = run_em(model.joint, model.joint.start[None], tolerance=1e-4)
    refuse_failures(studies, model, path[-1], converged)

    # The complete rows never change, so their cross-products are found once.
    assert isinstance(conditional.data, np.ndarray)
    incomplete = np.isnan(conditional.data[0]).any(axis=1)
    partial, whole = conditional.data[0, incomplete], conditional.data[0, ~incomplete]
    chain = NormalChain(GapRows(zero_gaps(partial), np.isnan(partial)), conditional.given)
    fixed, back = whole.T @ whole, np.linalg.inv(conditional.whitening[0])
    columns, rows = np.nonzero(chain.rows.gaps.T)
    cells, shift, scale = columns * len(partial) + rows, back[0, columns], back[columns, columns]
    names, starts = (
        [v.name for v in targets if v.gaps.any()],
        np.unique(columns, return_index=True)[1],
    )
    lots = []
    for count in lot_sizes(m, IMPUTED_CELLS_PER_STREAM // max(partial.size, fixed.size)):
        theta, trace = path[-1].repeat(count, axis=0), []
        filled = chain.draw_gaps(theta, rng)
        for _ in range(iterations or max(20, len(path))):
            pulse()
            try:
                theta = _draw_parameters(chain, fixed + filled.mT @ filled, studies.rows, rng)
                filled = chain.draw_gaps(theta, rng)
            except np.linalg.LinAlgError:
                raise DataError(
                    f"The covariance matrix of {listing(names)} became singular: too few rows "
                    "have them together. Use fewer variables."
                ) from None
            drawn = shift + scale * filled.mT.reshape(count, -1).take(cells, axis=1)
            trace.append(_means_and_sds(drawn, starts))
        values = dict(zip(names, np.split(drawn[None], starts[1:], axis=-1), strict=False))
        traces = dict(zip(names, np.stack(trace, axis=-2), strict=True))
        lots.append((theta, Draws(studies, count, values, {}, {} if studies.simulated else traces)))
    return model, lots


def _means_and_sds(drawn: Array, starts: Array) -> Array:
    """Of (chains, cells) that lie variable after variable: (variables, chains, 2)."""
    sizes = np.diff(starts, append=drawn.shape[1])
    means = np.add.reduceat(drawn, starts, axis=1) / sizes
    squares = np.add.reduceat((drawn - means.repeat(sizes, axis=1)) ** 2, starts, axis=1)
    return np.stack([means.T, np.sqrt(squares / sizes).T], axis=-1)


def _draw_parameters(
    chain: NormalChain, products: Array, n: int, rng: np.random.Generator
) -> Array:
    """The P-step: every regression of the chain at once, by Bartlett's decomposition."""
    count, _, width = products.shape
    noise = np.triu(rng.standard_normal((count, width, width)), 1)
    noise += np.eye(width) * np.sqrt(rng.chisquare(n - np.arange(width), (count, 1, width)))
    triangle = np.linalg.cholesky(products, upper=True)
    whitening = np.linalg.solve(triangle, noise).mT[:, chain.given :]
    scale = whitening[:, chain.own][..., None]
    return np.where(chain.own, scale**-2, -whitening / scale)[:, chain.layout]
