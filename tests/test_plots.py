"""Each plot draws on the axes it is given, and shows the numbers that it should."""

from functools import partial

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import norm

import mdteach as md

GROWTH = md.datasets.growth()
TRIAL = md.datasets.trial(40)
FIT = md.listwise("weight ~ height + volume", GROWTH)
ML = md.fiml("weight ~ height + volume", GROWTH)
IMP = md.mice(GROWTH, m=3, rng=1)
IPW = md.ipw("weight ~ volume", GROWTH, response="age")
MAP = md.tipping_map(
    "y ~ arm",
    md.datasets.trial(),
    subject="id",
    time="month",
    arm="arm",
    reference="control",
    delta=[-40, 0, 40],
    m=5,
    rng=1,
)
STUDY = md.simulate(md.scenarios.regression("X2|Y"), {"LD": md.listwise}, reps=100, rng=1)
PLOTS = {
    "matrix": lambda ax: md.plots.matrix(GROWTH, sort_by="pattern", ax=ax),
    "aggregate": lambda ax: md.plots.aggregate(GROWTH, ax=ax),
    "margin": lambda ax: md.plots.margin(GROWTH, "age", "volume", ax=ax),
    "cloud": lambda ax: md.plots.cloud(
        GROWTH, "age", "volume", complete=md.datasets.growth(complete=True), ax=ax
    ),
    "trajectories": lambda ax: md.plots.trajectories(TRIAL, "y", subject="id", time="month", ax=ax),
    "graph": lambda ax: md.MissingnessGraph("X -> Y -> R_X").plot(ax=ax),
    "coefficients": lambda ax: FIT.plot(ax=ax),
    "comparison": lambda ax: md.compare({"LD": FIT}).plot(ax=ax),
    "estimates": lambda ax: STUDY.plot(ax=ax),
    "bias": lambda ax: md.plots.bias(STUDY, ax=ax),
    "coverage": lambda ax: md.plots.coverage(STUDY, ax=ax),
    "intervals": lambda ax: md.plots.intervals(STUDY, ax=ax),
    "loglik": lambda ax: md.plots.loglik(ML, ax=ax),
    "curvature": lambda ax: md.plots.curvature(ML, ax=ax),
    "surface": lambda ax: md.plots.loglik_surface(ML, ax=ax),
    "surfaces": lambda ax: md.plots.loglik_surface({"a": ML, "b": ML}, ax=ax),
    "contributions": lambda ax: md.plots.contributions(ML, ax=ax),
    "traces": lambda ax: md.plots.traces(IMP, "volume", ax=ax),
    "densities": lambda ax: md.plots.densities(IMP, "volume", ax=ax),
    "shares": lambda ax: md.plots.densities(IMP, "hair", ax=ax),
    "strip": lambda ax: md.plots.strip(IMP, "hair", ax=ax),
    **{
        name: partial(lambda name, ax: getattr(md.plots, name)(IPW, ax=ax), name)
        for name in ("weights", "balance", "calibration", "truncation")
    },
    "flow": lambda ax: md.plots.flow(GROWTH, ax=ax),
    "sensitivity": lambda ax: MAP.line().plot(ax=ax),
    "tipping_map": lambda ax: MAP.plot(ax=ax),
    "scoreboard": lambda ax: md.scoreboard("2.1", reps=4000).plot(ax=ax),
}


def line(name, label):
    ax = PLOTS[name](Figure().subplots())
    return next(drawn for drawn in ax.lines if drawn.get_label().startswith(label))


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_uses_the_given_axes_and_leaves_the_settings_alone(name):
    ax, before = Figure().subplots(), dict(mpl.rcParams)
    assert PLOTS[name](ax) is ax
    assert (ax.has_data() or ax.texts) and dict(mpl.rcParams) == before
    PLOTS[name](None).figure.canvas.draw()


def test_the_matrix_shades_exactly_the_gaps():
    ax = md.plots.matrix(GROWTH[::3], sort_by="age")
    expected = GROWTH[::3].sort_values("age", kind="stable").isna()
    assert np.array_equal(ax.collections[0].get_array(), expected)


def test_every_lone_gap_shows_in_a_long_matrix():
    df = pd.DataFrame({"a": np.where(np.arange(2000) % 101 == 50, np.nan, 0)})
    ax = md.plots.matrix(df)
    ax.figure.canvas.draw()
    pixels, box = np.asarray(ax.figure.canvas.buffer_rgba())[::-1], ax.bbox
    blue = pixels[int(box.y0) + 2 : int(box.y1) - 2, int(box.x0 + box.width / 2), 2]
    assert np.count_nonzero(np.diff(blue.astype(int)) < -20) == df.a.isna().sum()


def test_the_margin_holds_the_rows_that_a_scatter_plot_drops():
    lone = GROWTH.age[GROWTH.volume.isna()]
    assert line("margin", "volume missing").get_xdata().tolist() == lone.tolist()
    assert line("cloud", "Missing").get_xdata().tolist() == lone.tolist()


def test_the_margin_has_box_plots_of_the_rows_with_and_without_the_other():
    ax = md.plots.margin(GROWTH, "age", "volume")
    for lacking, lines in zip((True, False), ax.collections, strict=False):
        left, right, *_, median = (segment[:, 0] for segment in lines.get_segments())
        expected = GROWTH.age[GROWTH.volume.isna() == lacking].quantile([0, 0.25, 0.5, 0.75, 1])
        assert [*left, median[0], *right] == pytest.approx(expected.tolist())


@pytest.mark.parametrize(("count", "name"), [(150, "x"), (4, "How satisfied are you? " * 3)])
def test_many_or_long_names_stay_distinct_and_leave_room_for_the_data(count, name):
    ax = md.plots.matrix(pd.DataFrame(np.zeros((5, count))).add_prefix(name))
    ax.figure.draw_without_rendering()
    labels = ax.get_xticklabels()
    assert len({label.get_text() for label in labels}) == len(labels)
    assert ax.bbox.width / len(labels) > 12 and ax.bbox.height > 200  # pixels


def test_the_mean_trajectory_is_of_those_seen():
    expected = TRIAL.groupby("month").y.mean().to_numpy()
    assert line("trajectories", "Mean").get_ydata() == pytest.approx(expected)


def test_the_intervals_that_miss_are_marked():
    missed = 100 * (1 - STUDY.table.coverage.iloc[-1])
    assert len(line("intervals", "Misses").get_xdata()) == round(missed)


def test_the_scoreboard_gives_the_known_verdicts():
    ax = PLOTS["scoreboard"](None)
    assert "".join(t.get_text() for t in ax.texts if len(t.get_text()) == 1) == "✓✓✓✗✓"


def test_the_profile_hugs_its_parabola_near_the_peak():
    x, y = line("curvature", "Profile").get_data()
    z = (x - ML.params["volume"]) / ML.bse["volume"]
    assert y[np.abs(z) < 1] == pytest.approx(-(z[np.abs(z) < 1] ** 2) / 2, abs=0.02)


def test_the_densities_are_those_of_the_observed_and_imputed_values():
    x, y = line("densities", "Imputed").get_data()
    assert np.average(x, weights=y) == pytest.approx(IMP.imputed("volume")[0].mean(), rel=0.01)
    shares = GROWTH.hair.value_counts(normalize=True, sort=False).to_numpy()
    assert line("shares", "Observed").get_ydata() == pytest.approx(shares)


def test_a_name_is_never_read_as_mathematics():
    df = GROWTH.rename(columns={"age": r"$\nosuch$", "volume": "_$x^$"})
    for ax in (md.plots.matrix(df), md.plots.margin(df, r"$\nosuch$", "_$x^$")):
        ax.figure.canvas.draw()
    assert any("missing" in text.get_text() for text in ax.get_legend().texts)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
@pytest.mark.parametrize(("n", "gaps"), [(30, 1), (30, 10), (20_000, 8000)])
def test_each_density_is_a_kernel_estimate_of_one_bandwidth(n, gaps, scale):
    df = pd.DataFrame(scale * np.random.default_rng(1).normal(size=(n, 2)), columns=["x", "y"])
    df.loc[: gaps - 1, "y"] = np.nan
    imp = md.mice(df, m=2, method="norm", rng=1)
    sets = [*imp.imputed("y").to_numpy().T, df.y.dropna().to_numpy()]
    width = 0.9 * sets[-1].std() * max(gaps, 20) ** -0.2
    for curve, values in zip(md.plots.densities(imp, "y").lines, sets, strict=True):
        x, y = curve.get_data()
        exact = norm.pdf(x[:, None], values, width).mean(axis=1)
        assert y == pytest.approx(exact, abs=0.01 * exact.max())


def test_the_strips_hold_the_values_and_neither_use_nor_move_the_global_seed():
    def strips():
        return [each.get_offsets() for each in md.plots.strip(IMP, "volume").collections]

    before = np.random.get_state()  # noqa: NPY002
    first = strips()
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002
    np.random.random()  # noqa: NPY002
    assert np.array_equal(np.concatenate(first), np.concatenate(strips()))
    sets = [GROWTH.volume.dropna(), *IMP.imputed("volume").to_numpy().T]
    for k, (drawn, values) in enumerate(zip(first, sets, strict=True)):
        assert drawn[:, 1].tolist() == sorted(values)
        assert 0.2 < np.abs(drawn[:, 0] - k).max() <= 0.28


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("plot", [md.plots.densities, md.plots.strip])
@pytest.mark.parametrize("name", ["_$x^$", "hair"])
def test_imputed_names_and_levels_stay_literal(plot, name):
    df = GROWTH[["age", "volume", "hair"]].rename(columns={"volume": "_$x^$"})
    df["hair"] = df["hair"].cat.rename_categories({"P1": r"$\nosuch$"})
    ax = plot(md.mice(df, m=1, rng=1), name, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert {text.get_text() for text in ax.get_legend().texts} == {"Observed", "Imputed"}
