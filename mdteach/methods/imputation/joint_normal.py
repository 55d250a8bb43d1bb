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
from mdteach.numerics.arrays import Array, diagonal
from mdteach.numerics.incomplete.augmentation import MissingCells, draw_root
from mdteach.numerics.incomplete.em import run_em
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

    chain = conditional.part()
    assert isinstance(chain, NormalChain)
    cells, observed = MissingCells(chain.rows), chain.rows.values.T @ chain.rows.values
    back, columns = np.linalg.inv(conditional.whitening[0]), cells.columns
    shift, scale = back[0, columns], back[columns, columns]
    names = [conditional.columns[j] for j in columns]
    incomplete, lots = int(chain.rows.gaps.any(axis=1).sum()) * len(observed), []
    for count in lot_sizes(m, IMPUTED_CELLS_PER_STREAM // max(incomplete, observed.size)):
        root, history = chain.root(path[-1].repeat(count, axis=0)), []
        added = cells.products(drawn := cells.draw(root, rng))
        for _ in range(iterations or max(20, len(path))):
            pulse()
            try:
                root = draw_root(observed + added, studies.rows, chain.given, rng)
            except np.linalg.LinAlgError:
                raise DataError(
                    f"The covariance matrix of {listing(names)} became singular: too few rows "
                    "have them together. Use fewer variables."
                ) from None
            added = cells.products(drawn := cells.draw(root, rng))
            history.append(np.array([added[:, 0], diagonal(added)]))  # sums, and sums of squares
        means, squares = np.stack(history, axis=-2)[..., columns] / cells.sizes
        sds = np.sqrt(np.maximum(squares - means**2, 0)) * (cells.sizes > 1)
        trace = np.stack([shift + scale * means, scale * sds], axis=-1)
        traces = {} if studies.simulated else {n: trace[:, :, k] for k, n in enumerate(names)}
        values = {
            names[k]: shift[k] + scale[k] * own[None]
            for k, own in enumerate(cells.by_column(drawn))
        }
        lots.append((chain.from_root(root), Draws(studies, count, values, {}, traces)))
    return model, lots
