"""Run functions on the same fresh inputs, and decide whether their outputs agree."""

import copy
import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
INPUTS = 5
RANDOM_INPUTS = 3
# Two samples of one distribution differ by this many standard errors about twice in 10^9 tries.
FAR_APART = 6.0
MOST_PARTS = 5  # of an answer whose other orders are tried
WRONG_ORDER = "The values are right, but in the wrong order. Check the order that was asked for."


class Misshapen(Exception):
    """An answer is not of the form that was asked for. The message is for the learner."""


class Trials:
    """Fresh inputs for one attempt at an exercise."""

    def __init__(
        self,
        solution: Callable[..., Any],
        inputs: Callable[[np.random.Generator], tuple[Any, ...]],
        summary: Callable[..., Any] | None,
        tolerance: float,
        runs: int,
        rng: np.random.Generator,
    ) -> None:
        self.summary, self.tolerance, self.runs, self.rng = summary, tolerance, runs, rng
        self.solution = solution
        self.arguments = [inputs(rng) for _ in range(RANDOM_INPUTS if summary else INPUTS)]
        self.models = [self._call(solution, arguments) for arguments in self.arguments]

    def run(self, function: Callable[..., Any]) -> list[Numbers]:
        """For each input, the output or, if it is random, its summary in each of many runs."""
        return list(self._outputs(function))

    def matches(self, outputs: list[Numbers], function: Callable[..., Any]) -> bool:
        """Whether a function gives these outputs. It runs only until an input tells them apart."""
        return self.agree(outputs, self._outputs(function))

    def agree(self, first: list[Numbers], second: Iterable[Numbers]) -> bool:
        """Whether two functions gave the same outputs, or the same distribution of them."""
        same = self._same_distribution if self.summary else self._same_values
        return all(same(a, b) for a, b in zip(first, second, strict=True))

    def alike(self, first: Callable[..., Any], second: Callable[..., Any]) -> bool:
        """Whether two functions give the same numbers, whatever shape the solution's have."""
        try:
            pairs = [
                [as_numbers(self._call(f, a)) for f in (first, second)] for a in self.arguments
            ]
            return all(self._same_values(check_shape(a, b), b) for a, b in pairs)
        except Misshapen:
            return False

    def describe_difference(self, outputs: list[Numbers]) -> str:
        """A message for a wrong answer that is none of the known mistakes."""
        if any(
            np.isnan(o).any() and not np.isnan(as_numbers(m)).any()
            for o, m in zip(outputs, self.models, strict=True)
        ):
            return "Your result contains NaN. Did a missing value get into a sum or a mean?"
        if not self.summary and self._agree_in_another_order(outputs):
            return WRONG_ORDER
        if self.summary and all((output == output[0]).all() for output in outputs):
            return "Every run gives the same result. Draw from the `rng` that is passed in."
        if self.summary:
            return f"Over {self.runs:,} runs, your results do not have the right distribution."
        if all(np.array_equal(output, outputs[0]) for output in outputs):
            return "The result is the same for every input. Compute it from the arguments."
        return "The form is right but the values are not. Try an example that you can work by hand."

    def _outputs(self, function: Callable[..., Any]) -> Iterator[Numbers]:
        for arguments, model in zip(self.arguments, self.models, strict=True):
            if self.summary:
                runs = [_conform(self._call(function, arguments), model) for _ in range(self.runs)]
                yield np.array([np.ravel(self.summary(run, *arguments)) for run in runs], float)
            elif function is self.solution:
                yield _conform(model, model)
            else:
                yield _conform(self._call(function, arguments), model)

    def _agree_in_another_order(self, outputs: list[Numbers]) -> bool:
        models = list(map(as_numbers, self.models))
        if len({model.shape[:1] for model in models}) > 1 or not models[0].ndim:
            return False
        orders = map(list, reorderings(range(len(models[0]))))
        return any(self.agree([output[order] for output in outputs], models) for order in orders)

    def _call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        given = copy.deepcopy(arguments)
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            output = function(*given, self.rng) if self.summary else function(*given)
        if is_blank(output):
            raise NotImplementedError
        return output

    def _same_values(self, a: Numbers, b: Numbers) -> bool:
        floor = 1e-9 * np.abs(b[np.isfinite(b)]).max(initial=1.0)
        return bool(np.allclose(a, b, rtol=self.tolerance, atol=floor, equal_nan=True))

    def _same_distribution(self, a: Numbers, b: Numbers) -> bool:
        """Compare each summary's mean, and then its mean distance from their common centre."""
        floor = self.tolerance * (1 + np.abs(b).mean(axis=0))
        centre = (a + b).mean(axis=0) / 2
        for x, y in ((a, b), (np.abs(a - centre), np.abs(b - centre))):
            error = np.sqrt((x.var(axis=0, ddof=1) + y.var(axis=0, ddof=1)) / self.runs)
            if not (np.abs(x.mean(axis=0) - y.mean(axis=0)) <= FAR_APART * error + floor).all():
                return False
        return True


def reorderings(parts: Any) -> Iterator[tuple[Any, ...]]:
    """Every order of a few parts. Longer answers get none."""
    return permutations(parts) if len(parts) <= MOST_PARTS else iter(())


def is_blank(value: Any) -> bool:
    """Whether this is still `...`, or a list that holds one."""
    return any(part is Ellipsis for part in (value if isinstance(value, tuple | list) else [value]))


def as_numbers(value: Any) -> Numbers:
    """Numbers from a number, sequence, array, Series or data frame."""
    if value is None:
        raise Misshapen("The result is None. Is a `return` missing?")
    try:
        if isinstance(value, pd.Series | pd.DataFrame):
            return value.astype(float).to_numpy()
        return np.asarray(value, dtype=float)
    except TypeError, ValueError:
        raise Misshapen(
            f"The result should be made of numbers, and this {type(value).__name__} is not."
        ) from None


def check_shape(given: Numbers, expected: Numbers) -> Numbers:
    """Give `given` the expected shape, if they differ only by axes of length one."""
    if given.squeeze().shape != expected.squeeze().shape:
        raise Misshapen(f"The result should be {_shape(expected)}, not {_shape(given)}.")
    return given.reshape(expected.shape)


def _conform(output: Any, model: Any) -> Numbers:
    """An output as numbers, in the solution's order where both have the same labels."""
    if isinstance(model, tuple) and isinstance(output, tuple | list) and len(output) != len(model):
        raise Misshapen(f"The result should have {len(model)} parts, and yours has {len(output)}.")
    if isinstance(output, dict):
        output = pd.Series(output)
    if isinstance(model, pd.Series | pd.DataFrame) and type(output) is type(model):
        pairs = zip(output.axes, model.axes, strict=True)
        if all(a.is_unique and len(a) == len(b) and set(a) == set(b) for a, b in pairs):
            output = output.reindex_like(model)
    return check_shape(as_numbers(output), as_numbers(model))


def _shape(numbers: Numbers) -> str:
    shape = numbers.squeeze().shape
    if len(shape) < 2:
        return f"{shape[0]} numbers" if shape else "one number"
    return f"a table of shape {shape}"
