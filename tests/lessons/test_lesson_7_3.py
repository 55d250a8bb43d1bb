"""The numbers and claims in lesson 7.3, and the recipe for its sample file."""

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mdteach as md
from mdteach.widgets.wrap_up.your_model import fitted
from mdteach.workspace.outline import course_root
from tests.lessons.running import Lesson, agrees, read_notebook

FOLDER = course_root() / "lessons/07-wrap-up"


def clinic_text(n=900):
    rng = np.random.default_rng(1)
    age, male, tablets = rng.integers(40, 80, n), rng.random(n) < 0.5, rng.random(n) < 0.35
    bmi = rng.normal(28, 4.5, n).round(1)
    waist = (28 + 2.2 * bmi + 8 * male + rng.normal(0, 6, n)).round().astype(int)
    sbp = (80 + bmi + 0.4 * age + 3 * male - 6 * tablets + rng.normal(0, 10, n)).round()
    unweighed = rng.random(n) < expit(-0.6 - 0.12 * (sbp - 130))
    table = {
        "patient": np.arange(1001, 1001 + n),
        "sbp": sbp.astype(int),
        "bmi": np.where(unweighed, "-99", bmi.astype(str)),
        "age": age,
        "sex": np.where(male, "Male", np.where(rng.random(n) < 0.1, "female", "Female")),
        "treatment": np.where(tablets, "Tablets", "None"),
        "waist": np.where(rng.random(n) < 0.05, 999, waist),
    }
    rows = pd.DataFrame(table).to_csv(index=False, lineterminator="\n")
    return f"Blood pressure clinic export (simulated patients)\n{rows}"


@pytest.fixture(scope="module")
def lesson():
    return Lesson("7.3")


def test_the_file_follows_its_recipe():
    assert (FOLDER / "clinic.csv").read_text() == clinic_text()


def test_the_lessons_save_nothing():
    for number in ("7.2", "7.3"):
        cells = read_notebook(number).cells
        assert not any(".save(" in cell.source for cell in cells if cell.cell_type == "code")


def test_the_misread_file(lesson):
    assert lesson.naive["bmi"].mean() < 0
    assert lesson.data["treatment"].notna().all()
    with pytest.warns(md.DataWarning, match="'bmi' holds -99"):
        slope = md.listwise("sbp ~ bmi", lesson.naive).params["bmi"]
    with pytest.warns(md.DataWarning, match=r"'bmi': \[-99\], 'waist': \[999\]"):
        md.read(course_root() / "lessons/07-wrap-up/clinic.csv", skip=1)
    lesson.says(
        f"{lesson.naive['treatment'].isna().sum()} missing values in treatment",
        f"gives {slope:.2f} mmHg",
        f"all four average {np.mean([24, 28, 32, -99])}",
    )


def test_the_missing_values(lesson):
    assert lesson.data["bmi"].isna().mean() == pytest.approx(1 / 3, abs=0.04)
    assert lesson.split.table.loc["sbp", "smd"] < -1
    assert lesson.split.table.loc["waist", "smd"] < -0.2
    imputed = lesson.fits["Imputation"].imputations.draws.values["bmi"]
    assert np.mean(imputed) < lesson.data["bmi"].mean() - 1


def test_the_fits(lesson):
    table = md.compare(lesson.fits).table.xs("bmi", level="term")
    mi, ml, ipw, ld = table.itertuples()
    assert table["estimate"].idxmin() == "Listwise" and ld.upper < 1
    assert abs(mi.estimate - ml.estimate) < 3.5 * lesson.fits["Imputation"].pooling.mcse["bmi"]
    assert (table["upper"] - table["lower"]).idxmax() == "Weighting"
    assert all(row.lower < 1 < row.upper for row in (mi, ml, ipw))


def test_the_checks_of_the_fits(lesson):
    assert lesson.weighted.weights.max() < 15
    assert md.balance(lesson.weighted).after.abs().max() < 0.1
    assert "50 (5.6%) lacked waist" in lesson.report.paragraph
    assert "Consider" not in lesson.report.paragraph


def test_the_shifts(lesson):
    table = lesson.shifts.table.xs("bmi", level="term")
    assert (table["lower"] > 0).all()
    assert table.loc[4, "percent"] == pytest.approx(-50, abs=5)


def test_the_methods_on_data_like_the_clinics(lesson):
    rows = lesson.study.table.xs("bmi", level="term")
    assert not rows.failures.any() and rows.width.idxmax() == "Weighting"
    sound, listwise = rows.loc[["Imputation", "Likelihood"]], rows.loc["Listwise"]
    agrees("-0.01", sound, "bias")
    agrees("-0.03", rows.loc["Weighting"], "bias")
    likelihood = lesson.fits["Likelihood"]
    assert abs(listwise.truth - likelihood.params["bmi"]) < likelihood.bse["bmi"]
    assert listwise.coverage < 0.7
    lesson.says(
        f"coverage is near {agrees('95%', rows.drop('Listwise'), 'coverage')}",
        f"about {agrees('0.2', listwise, 'bias', -1)} too low",
    )


def test_the_report_holds_the_simulation(lesson, tmp_path):
    lesson.report.save(tmp_path / "report.html")
    assert "How the methods do in simulation" in (tmp_path / "report.html").read_text("utf-8")


def test_swapping_the_outcome_makes_complete_cases_valid(lesson):
    pair = lesson.data[["sbp", "bmi"]].set_axis(["y", "x"], axis="columns")
    mi, ld = (fitted(pair, method).params for method in ("Imputation", "Listwise"))
    assert ld["x"] < mi["x"]
    assert (ld - mi) @ [1, 28] > 2
    swapped = pair.set_axis(["x", "y"], axis="columns")
    ml, ld = (fitted(swapped, method).params["x"] for method in ("Likelihood", "Listwise"))
    assert ml == pytest.approx(ld, rel=1e-5)


def test_the_widget_follows_the_columns_of_each_frame(lesson):
    small = lesson.data[["age", "waist"]].rename(columns={"waist": "waist (cm)"})
    widget = md.widgets.YourModel({"Clinic": lesson.data, "Small": small})
    assert "575 of 900 rows have both sbp (y) and bmi (x)" in widget.text
    widget.controls["predictor"].value = 2
    widget.controls["data"].value = "Small"
    assert "850 of 900 rows have both age (y) and waist (cm) (x)" in widget.text


@pytest.mark.parametrize("data", ["clinic.csv", {}, pd.DataFrame({"age": [1, 2, 3]})])
def test_the_widget_says_what_it_needs(data):
    with pytest.raises(md.DataError, match=r"data frame|two numeric columns"):
        md.widgets.YourModel(data)


@pytest.mark.parametrize("variable", ["y", "smokes", "region"])
@pytest.mark.parametrize("suffix", [".dta", ".xlsx"])
def test_the_one_cell_takes_other_files(tmp_path, variable, suffix):
    rng, file = np.random.default_rng(0), tmp_path / f"mine{suffix}"
    df = pd.DataFrame({"y": rng.normal(size=200), "age": rng.normal(50, 9, 200)})
    for name, levels in {"smokes": ["no", "yes"], "region": ["N", "S", "W", "w"]}.items():
        df[name] = pd.Categorical(rng.choice(levels, 200))
    df = md.ampute(df, variable, rng=1)
    if suffix == ".dta":
        df.to_stata(file, write_index=False)
    else:
        with pd.ExcelWriter(file) as book:
            df.head().to_excel(book, sheet_name="pilot", index=False)
            df.to_excel(book, sheet_name="main", index=False)
    code = [cell.source for cell in read_notebook("7.3").cells if cell.cell_type == "code"]
    settings = next(k for k, source in enumerate(code) if source.startswith("FILE"))
    own = {
        **{"FILE": file, "SKIP": 0, "SHEET": "main" if suffix == ".xlsx" else None, "CODES": {}},
        **{"RELABEL": {"region": {"w": "West", "W": "West"}}, "UNUSED": [], "TERM": "region"},
        **{"FORMULA": "y ~ age + smokes + region", "VARIABLE": variable, "AUXILIARY": None},
        **{"RESPONSE": "age", "DELTAS": [-1, 0, 1], "STUDIES": 4},
    }
    with mpl.rc_context():
        for source in (code[0], *code[settings + 1 :]):
            exec(source.replace("%load_ext mdteach", ""), own)
    assert own["term"] == "region[T.West]"
    assert f"lacked {variable}" in own["report"].paragraph


def test_few_imputed_bmis_are_below_the_observed_range(lesson):
    imputed = lesson.fits["Imputation"].imputations.imputed("bmi").to_numpy()
    assert (imputed < lesson.data["bmi"].min()).mean() < 0.01
    lesson.says("fewer than 1% of the imputed BMIs")
