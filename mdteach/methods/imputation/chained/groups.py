"""Impute each group of rows on its own."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mdteach.inputs.errors import DataError
from mdteach.inputs.studies import Studies
from mdteach.methods.imputation.draws import Draws
from mdteach.methods.imputation.imputations import Imputations
from mdteach.numerics.arrays import Array


def impute_by_group(
    studies: Studies, by: list[str], impute: Callable[[Studies], Imputations]
) -> Imputations:
    """Split the rows by some complete columns, impute each part, and put them back together."""
    for name in by:
        if studies[name].gaps.any():
            raise DataError(
                f"{name!r} has missing values, so it cannot define the groups. Impute without by=."
            )
    parts: list[tuple[Array, Imputations]] = []
    events = []
    for label, rows in studies.columns.reset_index(drop=True).groupby(by).indices.items():
        where = f"Where {', '.join(by)} is {label}"
        try:
            part = impute(studies.take(rows))
        except DataError as error:
            raise DataError(f"{where}: {error}") from None
        parts.append((rows, part))
        events += [f"{where}: {event}" for event in part.events]

    methods = {name: method for _, part in parts for name, method in part.methods.items()}
    first = parts[0][1]
    draws, used = Draws(studies, len(first), {}), {}
    for name in methods:
        having = [(rows, part) for rows, part in parts if name in part.methods]
        places: list[Array] = [rows[studies[name].gaps[0, rows]] for rows, _ in having]
        order = np.concatenate(places).argsort()
        draws.values[name] = np.concatenate(
            [part.draws.values[name] for _, part in having], axis=-1
        )[..., order]
        traces = [part.draws.traces[name] for _, part in having]
        rounds = max(trace.shape[1] for trace in traces)
        draws.traces[name] = np.mean(
            [trace for trace in traces if trace.shape[1] == rounds], axis=0
        )
        used[name] = list(dict.fromkeys(p for _, part in having for p in (part.used or {})[name]))
    flaw = max((part.flaw for _, part in parts), key=len)
    terms = {
        n: list(dict.fromkeys(t for _, p in parts for t in p.terms.get(n, ()))) for n in methods
    }
    first = replace(first, shrunk=tuple(name for _, part in parts for name in part.shrunk))
    first = replace(first, terms={name: labels for name, labels in terms.items() if labels})
    return replace(
        first, draws=draws, methods=methods, used=used, events=tuple(events), flaw=flaw, grouped=by
    )
