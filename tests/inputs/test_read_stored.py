"""Stata, SPSS, SAS and Parquet files."""

import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import mdteach as md

CODED = pd.DataFrame(
    {"dose": [0, 1.5, np.nan, 2], "health": [3.0, 1, 9, 2], "drug": ["None", "", "NA", "Statin "]}
)
LABELS = {"health": {1: "Poor", 2: "Fair", 3: "Good", 9: "Refused"}}
WRITERS = {
    ".dta": pyreadstat.write_dta,
    ".sav": pyreadstat.write_sav,
    ".xpt": lambda df, path: pyreadstat.write_xport(df, path, file_format_version=5),
    ".parquet": pd.DataFrame.to_parquet,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_numbers_text_and_gaps(tmp_path, suffix):
    WRITERS[suffix](CODED, path := tmp_path / f"study{suffix}")
    expected = CODED.assign(health=[3, 1, np.nan, 2], drug=["None", None, "NA", "Statin"])
    found = md.read(path, missing={"health": 9})
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


@pytest.mark.parametrize("suffix", [".dta", ".sav"])
@pytest.mark.parametrize("code", [9, "Refused"])
def test_labels_become_categories_in_the_order_of_their_codes(tmp_path, suffix, code):
    path = tmp_path / f"study{suffix}"
    WRITERS[suffix](CODED[["health"]], path, variable_value_labels=LABELS)
    with pytest.warns(md.DataWarning, match=r"'health': \['Refused'\]"):
        assert md.read(path).health.tolist() == ["Good", "Poor", "Refused", "Fair"]
    health = md.read(path, missing={"health": code}).health
    assert health.cat.categories.tolist() == ["Poor", "Fair", "Good"]
    assert health.isna().tolist() == [False, False, True, False]


def test_spss_declares_its_own_codes_and_order(tmp_path):
    pyreadstat.write_sav(
        CODED[["dose", "health"]],
        path := tmp_path / "study.sav",
        variable_value_labels=LABELS,
        missing_ranges={"health": [9], "dose": [{"lo": 1, "hi": 1.9}]},
        variable_measure={"health": "ordinal"},
    )
    df = md.read(path)
    assert df.count().tolist() == [2, 3]
    assert df.health.max() == "Good"


def test_statas_extended_missing_values(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"age": [30, "a", 50, "z"]}),
        path := tmp_path / "study.dta",
        missing_user_values={"age": ["a", "z"]},
        variable_value_labels={"age": {"a": "Refused"}},
    )
    np.testing.assert_array_equal(md.read(path).age, [30, np.nan, 50, np.nan])


def test_a_partly_labelled_number_stays_a_number(tmp_path):
    labels = {
        "dose": {0: "Placebo"},
        "health": dict.fromkeys([1, 2], "Ill") | {3: "Well", 9: "Fit"},
    }
    pyreadstat.write_sav(CODED.iloc[:, :2], tmp_path / "study.sav", variable_value_labels=labels)
    with pytest.warns(md.DataWarning, match=r"'dose' keeps its values.*0 is 'Placebo'"):
        df = md.read(tmp_path / "study.sav")
    assert df.dose.mean() == CODED.dose.mean()
    assert df.health.tolist() == ["Well", "Ill (1)", "Fit", "Ill (2)"]


def test_parquet_keeps_its_types_and_a_named_index(tmp_path):
    df = md.datasets.growth(30).rename_axis("child").reset_index()
    df.set_index("child").to_parquet(tmp_path / "study.parquet")
    pd.testing.assert_frame_equal(md.read(tmp_path / "study.parquet"), df)


@pytest.mark.parametrize("suffix", [*WRITERS, ".sas7bdat"])
def test_a_damaged_file(tmp_path, suffix):
    (path := tmp_path / f"study{suffix}").write_text("a,b\n1,2\n" * 200)
    with pytest.raises(md.DataError, match=f"cannot be read as {suffix}"):
        md.read(path)


def test_an_absent_reader_is_installed_for_this_python(tmp_path, monkeypatch):
    (path := tmp_path / "study.dta").touch()
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(md.DataError) as caught:
        md.read(path)
    assert f"{sys.executable} -m pip install pyreadstat" in str(caught.value)


@pytest.mark.parametrize("suffix", [".dta", ".parquet"])
def test_a_code_is_found_in_single_precision(tmp_path, suffix):
    df, path = pd.DataFrame({"bmi": np.float32([24.1, 999.9, 27.1])}), tmp_path / f"study{suffix}"
    df.to_stata(path, write_index=False) if suffix == ".dta" else df.to_parquet(path)
    assert md.read(path, missing={"bmi": [999.9]}).bmi.mean() == pytest.approx(25.6)
    with pytest.warns(md.DataWarning, match="999.9"):
        md.read(path)


def test_sas_takes_its_labels_from_a_catalog(tmp_path, monkeypatch):
    # pyreadstat cannot write these two kinds of file, so the reader's output stands in for them.
    about, formats = pyreadstat.metadata_container(), pyreadstat.metadata_container()
    about.variable_to_label, formats.value_labels = {"health": "FMT"}, {"FMT": LABELS["health"]}
    monkeypatch.setattr(pyreadstat, "read_sas7bdat", lambda *_, **__: (CODED[["health"]], about))
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, formats))
    (path := tmp_path / "study.sas7bdat").touch()
    health = md.read(path, catalog="formats.sas7bcat", missing=[9]).health
    assert health.dropna().tolist() == ["Good", "Poor", "Fair"]


def test_the_numbers_behind_labels_can_be_kept(tmp_path):
    answers = {"item": {1: "Never", 2: "Often", 9: "Refused"}}
    frame = pd.DataFrame({"item": [2.0, 1.0, 9.0]})
    pyreadstat.write_sav(frame, path := tmp_path / "study.sav", variable_value_labels=answers)
    item = md.read(path, labels=False, missing="Refused")["item"]
    assert item.fillna(0).tolist() == [2, 1, 0]
    assert md.read(path, missing=9)["item"].dropna().tolist() == ["Often", "Never"]
