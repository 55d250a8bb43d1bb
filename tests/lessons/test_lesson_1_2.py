"""The numbers and claims in lesson 1.2."""

import itertools

import numpy as np
import pandas as pd
import pytest

import mdteach as md
from mdteach.grading.keys import find
from mdteach.widgets.introduction.pattern_explorer import LAYOUTS, arrange
from tests.lessons.running import Lesson, within_error


@pytest.fixture(scope="module")
def lesson():
    return Lesson("1.2")


def kind(gaps):
    return md.pattern_kind(pd.DataFrame(np.where(gaps, np.nan, 0)))


def complete_rows(layout, variables=10):
    return (~arrange(layout, 5 * variables, variables).any(axis=1)).sum()


def test_three_shapes(lesson):
    assert list(lesson.shapes) == ["univariate", "monotone", "general"]
    for shape in lesson.shapes.values():
        assert (shape.shape, shape.isna().sum().sum()) == ((10, 4), 8)


def test_six_people(lesson):
    people = pd.DataFrame(
        [
            [31, 72, 64],
            [44, None, None],
            [27, 80, 71],
            [38, 66, None],
            [22, None, None],
            [35, 78, 58],
        ]
    )
    for _, row in people.iterrows():
        values = " | ".join("?" if np.isnan(value) else f"{value:g}" for value in row)
        lesson.says(f"{values} | {' '.join(map(str, row.isna().astype(int)))} |")
    assert md.patterns(people)["rows"].tolist() == [3, 2, 1]
    assert md.pattern_kind(people) == "monotone"
    gaps = people.isna().sum()
    assert len(people.dropna()) == 6 - gaps.max()
    lesson.says(
        f"Only {gaps.sum()} of the {people.size} values",
        f"proportions were {gaps[0]}, {gaps[1]}/6 and {gaps[2]}/6",
        f"between {6 - gaps.sum()}/6 and {6 - gaps.max()}/6",
    )


def test_the_quick_checks(lesson):
    assert kind([[0, 0, 0], [1, 0, 0], [1, 0, 1]]) == "monotone"
    absent = 4 * 100 - 340
    lesson.says(
        f"{absent / 400:.0%} of visits", f"as few as {absent // 4} patients or as many as {absent}"
    )


def test_numpy_and_the_library_agree(lesson):
    by_hand = np.column_stack([lesson.distinct, lesson.counts]).tolist()
    assert by_hand == sorted(lesson.table[[*lesson.women, "rows"]].to_numpy().tolist())


def test_the_nhanes_patterns(lesson):
    gaps = lesson.women.isna()
    lesson.says(
        f"{len(gaps):,} women aged {lesson.women.Age.min()} to {lesson.women.Age.max()}",
    )
    assert gaps.Pulse[gaps.BPSysAve].mean() > 0.95
    assert 0 < (gaps.BMI & ~gaps.BPSysAve).sum() < 10
    assert lesson.table["share"].round(2).tolist() == [0.95, 0.05, 0, 0]
    assert lesson.kinds == ("general", "monotone")


def test_the_widget_always_places_the_number_of_missing_values_asked_for():
    for layout, percent, width in itertools.product(LAYOUTS.values(), range(1, 9), range(4, 13)):
        gaps = arrange(layout, percent * width, width)
        assert gaps.sum() == percent * width
        assert layout != "one" or kind(gaps) == "univariate"
        assert layout != "dropout" or (gaps[:, :-1] <= gaps[:, 1:]).all()


def test_the_same_amount_rearranged(lesson):
    lesson.says(
        f"so {100 - complete_rows('one')} rows are incomplete",
        f"about {round(100 - complete_rows('scattered'), -1)} rows are incomplete",
        f"leaves about {round(complete_rows('dropout'), -1)} rows complete",
    )
    assert complete_rows("one") < complete_rows("scattered") < complete_rows("dropout")
    assert 50 / (100 - complete_rows("dropout")) == pytest.approx(5, abs=0.5)
    assert complete_rows("scattered", 4) > complete_rows("scattered", 8)
    assert complete_rows("scattered", 8) > complete_rows("scattered", 12)


def test_only_the_heavy_margins_differ(lesson):
    usual, heavy = (
        data.groupby(data["BPSysAve"].isna())["TotChol"].quantile([0.25, 0.5, 0.75])
        for data in lesson.versions.values()
    )
    assert (usual[True] - usual[False]).abs().max() < 0.2
    assert (heavy[True] - heavy[False]).min() > 0.6


def test_the_split_table(lesson):
    assert md.pattern_kind(lesson.clinic) == "univariate"
    table = lesson.split.table
    row = table.loc["MMSE"]
    sd = np.sqrt((row.observed_sd**2 + row.missing_sd**2) / 2)
    lesson.says(
        f"{len(lesson.clinic):,} older adults",
        f"for {lesson.clinic['APOE4'].isna().mean():.0%}, we do not know",
    )
    by_hand = find("1.2-standardised").solution(lesson.clinic.MMSE, lesson.clinic.APOE4.isna())
    assert by_hand == pytest.approx(row.smd) == (row.missing - row.observed) / sd
    assert row.smd < -0.1
    assert (table["smd"].drop(["MMSE", "Female = 1"]) > 0.1).sum() == 5


def test_the_panel(lesson):
    wide = lesson.wide
    lesson.says(f"{len(wide):,} adults", "Fewer than half")
    assert len(wide.dropna()) < len(wide) / 2
    assert md.pattern_kind(wide) == "general"
    for wave in (2, 4):
        assert (lesson.worry.loc[wave] - lesson.worry.loc[7]).dropna().min() > 0.2
    first_answers = [wide.loc[lesson.last_seen >= wave, 1].mean() for wave in wide]
    assert (np.diff(first_answers) < 0).all()


def test_pivoting_shows_the_visits_that_have_no_row(lesson):
    attended = lesson.long.dropna()
    assert attended.pivot(index="id", columns="wave", values="worry").equals(lesson.wide)


def test_the_split_table_does_not_measure_the_harm(lesson):
    pulse = lesson.everyone["Pulse"]
    assert pulse.mean() == pytest.approx(lesson.true_pulse, abs=0.04)
    assert abs(pulse.corr(lesson.everyone["TotChol"])) < 0.06
    lesson.says(f"each study {lesson.repeats} times")
    largest = [one.abs().max() for one in lesson.differences.values()]
    bias, coverage, _ = zip(*lesson.verdict.values(), strict=True)
    assert largest[0] < 0.02 and abs(bias[0]) < 0.05
    assert largest[1] > 1 and abs(bias[1]) < 0.25
    assert largest[2] < 0.2 and -4 < bias[2] < -3.5
    assert (lesson.differences["By pulse itself"].abs() > 0.1).sum() == 2
    within_error("95%", coverage[0], np.sqrt(0.95 * 0.05 / lesson.repeats))
    assert coverage[1] > 0.9 and coverage[2] == 0
