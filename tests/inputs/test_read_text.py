"""Text files and spreadsheets as people save them."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mdteach as md

CLEAN = "âge,drug,dose\n31,None,1.5\n,Statin,2.25\n47,,\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
TABLE = pd.DataFrame(
    {"âge": [31, np.nan, 47], "drug": ["None", "Statin", None], "dose": [1.5, 2.25, np.nan]}
)


@pytest.fixture
def read(tmp_path):
    def from_content(content, **options):
        path = tmp_path / "study.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return md.read(path, **options)

    return from_content


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("â", "a\u0302"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "|"),
        EUROPEAN,
        CLEAN.replace(",", " , "),
        CLEAN.replace("1.5", '"1,5"').replace("2.25", '"2,25"'),
        "\n" + CLEAN.replace("\n", "\n\n") + ",,\n   \n",
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("47,,", "47,NA,."),
        CLEAN.replace("47,,", "47,N/A,.b"),
    ],
)
def test_the_same_table_however_it_was_saved(read, content):
    pd.testing.assert_frame_equal(read(content), TABLE)


@pytest.mark.parametrize("title", ["My study\n", "My study,,\n,,\n", "One\n\nTwo\n"])
def test_a_title_is_left_out_by_name(read, title):
    with pytest.warns(md.DataWarning, match="taken for a title"):
        pd.testing.assert_frame_equal(read(title + CLEAN), TABLE)
    pd.testing.assert_frame_equal(read(title + CLEAN, skip=title.count("\n")), TABLE)


@pytest.mark.parametrize("last", ["Total,,3.75", "Source: the clinic,,"])
def test_a_total_or_a_note_is_not_a_participant(read, last):
    with pytest.raises(md.DataError, match=r"Row 5 .* skip=\[5\]"):
        read(CLEAN + last)
    pd.testing.assert_frame_equal(read(CLEAN + last, skip=[5]), TABLE)


def test_a_row_of_empty_cells_is_pointed_out_if_it_could_be_a_participant(read):
    with pytest.warns(md.DataWarning, match="Row 3 .* only empty cells"):
        assert len(read("a,b\n1,\n,\n,2\n")) == 2
    assert len(read("id,b\n1,\n,\n2,2\n")) == 2


def test_visits_can_name_columns(read):
    assert list(read("id,0,6,12,arm\n1,5,4,,x\n")) == ["id", "0", "6", "12", "arm"]


def test_two_files_joined_end_to_end(read):
    with pytest.warns(md.DataWarning, match="Row 5 .* repeats the column names"):
        pd.testing.assert_frame_equal(read(2 * CLEAN), pd.concat([TABLE] * 2, ignore_index=True))


@pytest.mark.parametrize(
    ("content", "options", "numbers"),
    [
        ('a,b\n"1,234.5",1\n−2,2\n', {}, [1234.5, -2]),
        ("a;b\n1.234,5;1\n2 000;2\n", {}, [1234.5, 2000]),
        ("a;b\n1.234;0,5\n2;2\n", {"decimal": ","}, [1234, 2]),
        ('a,b\n"1,234",0.5\n2,2\n', {"decimal": "."}, [1234, 2]),
        ("a,b\n1.234,1\n2,2\n", {}, [1.234, 2]),
        ("a;b\n1,234;1\n2;2\n", {"decimal": ","}, [1.234, 2]),
        ("a;b\n1,234;1\n2;2\n", {"decimal": "."}, [1234, 2]),
        ("a\n1e-3\n.5\n", {}, [0.001, 0.5]),
        ("a\n1,5\n2,25\n", {}, [1.5, 2.25]),
        ("  a    b\n  1  2.5\n 30    4 \n", {}, [1, 30]),
        ("a b\n1 2\n3 4\n", {"separator": " "}, [1, 3]),
    ],
)
def test_the_spelling_of_numbers(read, content, options, numbers):
    assert read(content, **options).a.tolist() == numbers


def test_only_declared_codes_become_gaps(read):
    content = "a,b\n-99.0,-99\nrefused,2\n3,4\n"
    with pytest.warns(md.DataWarning, match=r"missing=\{'b': \[-99\]\}"):
        df = read(content, missing={"a": [-99, "refused"]})
    assert df.a.isna().tolist() == [True, True, False]
    assert df.b.tolist() == [-99, 2, 4]
    assert read(content, missing=[-99, "refused"]).count().tolist() == [1, 2]


def test_a_word_among_numbers_is_pointed_out(read):
    with pytest.warns(md.DataWarning, match=r"'a' was read as text.*'<5' \(first in row 3\)"):
        assert read("a,b\n7,1\n<5,2\n8,3\n").a.tolist() == ["7", "<5", "8"]


def test_a_list_of_answers_is_not_a_decimal(read, tmp_path):
    table = pd.DataFrame({"ticked": ["1,2", "3", "2,4"], "dose": [2.5, 1, 3]})
    table.to_excel(tmp_path / "study.xlsx", index=False)
    for load in (lambda: read(table.to_csv(index=False)), lambda: md.read(tmp_path / "study.xlsx")):
        with pytest.warns(md.DataWarning, match="'ticked' was read as text"):
            pd.testing.assert_frame_equal(load(), table)


def test_na_can_be_an_answer(read):
    content = "region,y\nEU,1\nNA,\nAS,3\n"
    with pytest.raises(md.DataError, match="could be an answer or a missing value"):
        read(content)
    assert read(content, missing={"region": "NA"}).region.count() == 2
    assert read(content, marks=[]).count().tolist() == [3, 2]


@pytest.mark.parametrize("ids", [["007", "7"], ["12345678901234567891", "12345678901234567892"]])
def test_identifiers_stay_distinct(read, ids):
    assert read(f"id,y\n{ids[0]},1\n{ids[1]},2\n").id.tolist() == ids


def test_dates_truth_values_and_comments(read):
    df = read('seen,ill,note\n2024-02-01,TRUE,"one, two\nthree"\n2024-03-01,,\n,false,x\n')
    assert df.seen.dt.month.dropna().tolist() == [2, 3]
    assert df.ill.tolist() == [True, pd.NA, False]
    assert df.note[0] == "one, two three"


def test_another_encoding_can_be_named(read):
    assert read("město,y\nPlzeň,1\n".encode("cp1250"), encoding="cp1250")["město"][0] == "Plzeň"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("a,b\n", {}, "no rows"),
        ("a,a\n1,2\n", {}, "more than one column called 'a'"),
        ("1,2.5\n3,4\n", {}, "look like data"),
        ("P1,61,2.5\nP2,58,4\n", {}, "look like data"),
        ("a,b\n" + 30 * "1,2\n" + "1,2,3\n", {}, "Row 32 of study.csv has 3 cells"),
        ("a,b,c\n" + 30 * "1,2,3\n" + "1,3\n", {}, "Row 32 of study.csv has 2 cells"),
        ("a,b\n1,2\n1,2,3\n4,5,6,7\n", {}, "Row 3 of study.csv has 3 cells"),
        ('a,b,c\n1,"x,2\n3,y,4\n5,z",6\n', {}, "quotation mark in row 2"),
        ('a,b,c\n1,x,2\n3,"y,4\n', {}, "quotation mark in row 3"),
        (",Before,,After\nid,a,b,c\n1,2,3,4\n", {}, "Column 3 .* no name in row 1.*skip="),
        ("a;b\n1,234;1\n2;2\n", {}, "'1,234' in row 2.*decimal="),
        ("a;b\n1.234;1\n2;2\n", {}, "'1.234' in row 2.*decimal="),
        ("a;b\n1.234;0,5\n2;2\n", {}, "'1.234' in row 2.*decimal="),
        ("id,a,b\nnumber,kg,cm\n1,70,180\n", {}, r"part of the header.*skip=\[2\]"),
        ("kind,y\nx,1\nx,2\nz,6\nAverage,3\n", {}, r"total or a note"),
        ('a,b,c\n1,x,"2\n3,y,4\n5,z,6\n', {}, "quotation mark in row 2"),
        (",".join(["a"] * 50_001) + "\n1", {}, "50,001 columns"),
        (CLEAN, {"encoding": "utf-9"}, "unknown encoding"),
        (CLEAN, {"skip": 1}, "holds the column names.*skip=0"),
        (b"\x00\x01\x02" * 9, {}, "is not text"),
        (CLEAN, {"missing": {"dosee": [0]}}, "Did you mean 'dose'"),
        (CLEAN, {"sheet": "one"}, "sheet= does not apply"),
        (CLEAN, {"skip": -1}, "skip must be a whole number"),
    ],
)
def test_refusals(read, content, options, message):
    with pytest.raises(md.DataError, match=message):
        read(content, **options)


def test_excel(tmp_path):
    path = tmp_path / "study.xlsx"
    TABLE.to_excel(path, index=False, startrow=2, startcol=1)
    pd.testing.assert_frame_equal(md.read(path), TABLE)
    with pd.ExcelWriter(path) as book:
        TABLE.head(1).to_excel(book, sheet_name="pilot", index=False)
        TABLE.to_excel(book, sheet_name="main", index=False)
    with pytest.raises(md.DataError, match="'pilot', 'main'"):
        md.read(path)
    pd.testing.assert_frame_equal(md.read(path, sheet="main"), TABLE)


def test_merged_cells_and_errors_in_excel_are_not_gaps(tmp_path):
    book = openpyxl.Workbook()
    for row in [("id", "y", "ratio"), (1, 5, 0.5), (None, 6, "#DIV/0!"), (2, "#N/A", 0.7)]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "study.xlsx")
    with pytest.warns(md.DataWarning, match="'ratio' was read as text.*#DIV/0!"):
        df = md.read(tmp_path / "study.xlsx")
    assert df.id.tolist() == [1, 1, 2]
    assert df.y.isna().tolist() == [False, False, True]


def test_files_that_are_absent_or_of_another_kind(tmp_path):
    (tmp_path / "text.xlsx").write_text(CLEAN)
    for name, message in [
        ("no.csv", "no file"),
        ("a.pdf", "not a kind"),
        ("text.xlsx", "not an Excel"),
    ]:
        with pytest.raises(md.DataError, match=message):
            md.read(tmp_path / name)


def test_one_column_never_changes_how_another_is_read(read):
    with pytest.warns(md.DataWarning, match="'race' was read as text.*decimal=','"):
        df = read('id,ratio,race\n1,1.234,1\n2,2.500,"1,3"\n')
    assert (df.ratio.tolist(), df.race.tolist()) == ([1.234, 2.5], ["1", "1,3"])


QUESTIONS = "ResponseId,Q1,Q2\nResponse ID,Your age?,Do you smoke?\n"
IMPORT_IDS = ",".join(['"{""ImportId"":""QID""}"'] * 3) + "\n"


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (QUESTIONS + IMPORT_IDS, ["ResponseId", "Q1", "Q2"]),
        (QUESTIONS, ["ResponseId", "Q1", "Q2"]),
        ("V1,Q1,Q2\nResponseID,Your age?,Do you smoke?\n", ["V1", "Q1", "Q2"]),
        ("Respondent ID,Age,Smoke\n,Response,Response\n", ["Respondent ID", "Age", "Smoke"]),
        ("Respondent ID,You,\n,Age,Smoke\n", ["Respondent ID", "You: Age", "You: Smoke"]),
    ],
)
def test_the_header_of_a_survey_export_is_no_participant(read, header, names):
    with pytest.warns(md.DataWarning, match="header, and no participant"):
        df = read(header + "R_1,30,Yes\nR_2,,No\nR_3,50,\n")
    assert list(df) == names
    assert (df.iloc[:, 1].mean(), df.iloc[:, 2].dropna().tolist()) == (40, ["Yes", "No"])


@pytest.mark.parametrize("content", ["y\n1\n\n3\n\n", 'y\n1\n""\n3\n', "y\r\n1\r\n\r\n3"])
def test_one_column_keeps_its_gaps(read, content):
    np.testing.assert_array_equal(read(content).y, [1, np.nan, 3])


def test_wells_are_not_powers_of_ten(read):
    with pytest.warns(md.DataWarning, match="'well' was read as text"):
        df = read("well,y\n1E2,1e+05\n10E1,2.5e3\n")
    assert (df.well.tolist(), df.y.tolist()) == (["1E2", "10E1"], [1e5, 2500])


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_what_write_table_gives(read, separator):
    rows = ['"age"|"town"', '"1"|31|"Los Alamos, NM"', '"2"|NA|"Bath"', '"3"|47.5|NA']
    df = read("\n".join(rows).replace("|", separator))
    assert list(df) == ["row", "age", "town"]
    assert (df.age.sum(), df.town.dropna().tolist()) == (78.5, ["Los Alamos, NM", "Bath"])


@pytest.mark.parametrize(
    ("content", "shape"),
    [
        ('id,note,y\n1,"tired, cold\nand, later, sick",3\n2,,4\n', (2, 3)),
        ('id,note\n1,"see below\nfine, thanks"\n2,x\n', (2, 2)),
        ("health,age\nGood,30\nPoor,61\nAverage,52\n", (3, 2)),
        ("id,2024,2023\n1,5,6\n2,7,8\n", (2, 3)),
        ("country,2024,2023\nPeru,5,6\nChad,7,8\n", (2, 3)),
        ("town\nNew York\nSan Jose\n", (2, 1)),
        ('a, b\n1, "x, y"\n2, "z"\n', (2, 2)),
    ],
)
def test_valid_files_that_look_a_little_odd(read, content, shape):
    assert read(content).shape == shape


def test_an_encoding_with_a_signature_can_be_named(read):
    pd.testing.assert_frame_equal(read(CLEAN.encode("utf-8-sig"), encoding="utf-8-sig"), TABLE)


@pytest.mark.parametrize("suffix", [".dat", ".csv.gz", ".csv.bz2", ".csv.xz", ".zip"])
def test_other_suffixes_and_compression(tmp_path, suffix):
    TABLE.to_csv(path := tmp_path / f"study{suffix}", index=False)
    pd.testing.assert_frame_equal(md.read(path), TABLE)


@pytest.mark.parametrize("suffix", [".xlsx", ".ods", ".parquet"])
def test_false_is_not_the_code_0(tmp_path, suffix):
    table, path = TABLE.assign(ill=[False, True, False], n=[0, 1, 2]), tmp_path / f"study{suffix}"
    table.to_parquet(path) if suffix == ".parquet" else table.to_excel(str(path), index=False)
    df = md.read(path, missing=[0])
    pd.testing.assert_frame_equal(df[list(TABLE)], TABLE)
    assert (df.ill.tolist(), df.n.count()) == ([False, True, False], 2)


def test_a_note_keeps_the_space_before_a_quotation(read):
    df = read('id,note\n1,"she said, ""no"""\n2, "yes, often"\n3, ""\n')
    assert df.note.fillna("").tolist() == ['she said, "no"', "yes, often", ""]


def test_a_separator_that_cannot_be_used_is_refused(read):
    with pytest.raises(md.DataError, match="one ASCII character"):
        read("a§b\n1§2\n", separator="§")


def test_long_columns_without_repeats_are_read_to_their_last_cell(read):
    rows = [f"{k / 7},{k},note {k}" for k in range(2_500)]
    with pytest.warns(md.DataWarning, match=r"'dose' was read as text.*first in row 2502"):
        df = read("\n".join(["x,dose,note", *rows, "NA,<5, e\u0301\u200b \xa0t"]))
    assert df.x[:-1].tolist() == [k / 7 for k in range(2_500)]
    assert df.iloc[-1].fillna("").tolist() == ["", "<5", "é t"]
