"""A class's work as Canvas and Moodle give it, and the files that go back to them.

Only the written question is answered, so the command has no code to run.
"""

import json
import unicodedata
from pathlib import Path

import pytest

from mdteach import cli
from mdteach.gradebook import outputs
from mdteach.grading.keys import find
from tests.workspace.classes import (
    KEYS,
    PATH,
    cells,
    edited,
    edition,
    enter_marks,
    grade,
    notebook,
    put,
    records_of,
    rows_of,
    with_answers,
    zipped,
)

SHEET, PAGES = Path("gradebook-written.csv"), Path("gradebook-feedback")
RUBRIC = find("1-reply").rubric
OUT_OF = len(KEYS) + len(RUBRIC)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reply(text="Some words."):
    return notebook(with_answers({"1-reply": f'answer = """\n{text}\n"""'}, "learner"))


def second_module():
    return notebook(cells("learner", "exercises/02-conventional.ipynb"))


def refusal(capsys, *arguments):
    assert cli.main(["grade", "class", *arguments]) == 1
    return capsys.readouterr().err


def canvas_files():
    bundle = zipped({PATH.replace("/", "\\"): reply(), "bundle.json": "{}"})
    return {
        "onelearner_101_9001_01-introduction.ipynb": reply(),
        "onelearner_101_9002_02-conventional-1.ipynb": second_module(),
        "onelearner_LATE_102_9003_2027_01_notes.ipynb.txt": reply(),
        "de_la_troisième_103_9004_work.zip": zipped({"inner.zip": bundle}),
        "学生四_104_9005_01-introduction.html": "<p>",
        "学生四_104_9006_answers.py": "answer = 1",
        "team_5_105_9007_01-introduction.ipynb": reply(),
        "sixlearner_106_text.html": "<p>",
        "sevenlearner_107_9008_torn.zip": "PK",
    }


@pytest.mark.parametrize("form", ["zip", "folder", "zip in a folder", "zipped again"])
def test_a_canvas_download_has_a_row_for_each_learner(form):
    files = canvas_files()
    again = {f"week\\{unicodedata.normalize('NFD', name)}": c for name, c in files.items()}
    download, contents = {
        "zip": ("submissions.zip", {"submissions.zip": zipped(files)}),
        "folder": ("class", {f"class/{name}": content for name, content in files.items()}),
        "zip in a folder": ("class", {"class/submissions.zip": zipped(files)}),
        "zipped again": ("a.zip", {"a.zip": zipped(again | {"__MACOSX/week/._x.ipynb": ""})}),
    }[form]
    put(Path(), contents)
    rows = grade(download=download)
    lacks = "'Exercises for module 2' was not handed in."
    only = "Only notebooks (.ipynb) are marked, and not "
    assert {number: (row["learner"], row["notes"]) for number, row in rows.items()} == {
        "101": ("onelearner", ""),
        "102": ("onelearner", f"Canvas records it as late. {lacks}"),
        "103": ("de_la_troisième", lacks),
        "104": ("学生四", f"{only}'01-introduction.html', 'answers.py'."),
        "105": ("team_5", lacks),
        "106": ("sixlearner", f"{only}'text.html'."),
        "107": ("sevenlearner", "torn.zip cannot be read as a zip: File is not a zip file."),
    }
    assert {row["id"] for row in records_of(SHEET)} == {"101", "102", "103", "105"}
    assert len(list(PAGES.glob("learners/*.html"))) == 7


def test_canvas_gets_final_marks_on_the_scale_of_its_assignment():
    put(Path("class"), canvas_files())
    grade("--module", "1")
    enter_marks(SHEET, {"101": ("2", ""), "103": ("0.5", ""), "105": ("0", "")})
    grade("--module", "1", "--update")
    header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    assert rows_of(Path("gradebook-canvas.csv")) == [
        [*header, "gradebook"],
        ["Points Possible", "", "", "", "", str(OUT_OF)],
        ["de_la_troisième", "103", "", "", "", "0.5"],
        ["onelearner", "101", "", "", "", "2"],
        ["team_5", "105", "", "", "", "0"],
    ]
    export = [
        f"{','.join(header)},Quiz (76),Gradebook (77),Current Score",
        ",,,,,,Manual Posting,",
        f"    Points Possible,,,,,5.00,{10 * OUT_OF}.00,(read only)",
        '"One, Learner",101,s1,one@example.org,A,,,',
        '"One, Learner",102,s2,uno@example.org,A,,,',
        '"Eight, Learner",108,s8,eight@example.org,A,,,',
    ]
    put(Path(), {"export.csv": "\n".join(export)})
    rows = grade("--module", "1", "--update", "--roster", "export.csv")
    assert (rows["108"]["total"], rows["108"]["notes"]) == ("0", "Nothing was handed in.")
    assert (rows["102"]["percent"], rows["103"]["notes"]) == ("", "Not found in export.csv.")
    assert [(row[0], row[1], row[-1]) for row in rows_of(Path("gradebook-canvas.csv"))] == [
        ("Student", "ID", "Gradebook (77)"),
        ("Points Possible", "", str(10 * OUT_OF)),
        ("de_la_troisième", "103", "5"),
        ("One, Learner", "101", "20"),
        ("team_5", "105", "0"),
    ]


def test_anonymous_work_from_canvas_is_marked_but_cannot_be_imported():
    names = ["anon_qW3rt_9001_a.ipynb", "anon_qW3rt_9002_b.pdf", "LATE_anon_12345_9003_a.ipynb"]
    put(Path("class"), dict.fromkeys(names, reply()))
    assert set(grade()) == {"anon_qW3rt", "anon_12345"}
    assert not Path("gradebook-canvas.csv").exists()


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_a_moodle_download_in_folders_or_flat(joint):
    names = {"7": "Learner One", "8": "Learner One", "9": ". Zoë", "10": "Participant"}
    files = {
        f"{v}_{k}_assignsubmission_file{joint}a_1_2_b.ipynb": reply() for k, v in names.items()
    }
    files[f"Learner One_7_assignsubmission_onlinetext{joint}onlinetext.html"] = "<p>"
    put(Path("class"), {"COURSE-Week 1-55.zip": zipped(files)})
    rows = grade()
    assert {number: row["learner"] for number, row in rows.items()} == names
    assert "'onlinetext.html'" in rows["7"]["notes"] and not rows["8"]["notes"]
    enter_marks(SHEET, {"8": ("2", "")})
    grade("--update")
    assert rows_of(Path("gradebook-moodle.csv")) == [
        ["Identifier", "Full name", "Grade", "Last modified (grade)"],
        ["Participant 8", "Learner One", f"{round(200 / OUT_OF, 2):g}", "-"],
    ]


@pytest.mark.parametrize("language", ["English", "another"])
def test_moodles_worksheet_is_filled_in_for_each_member_of_a_group(language, capsys):
    header = "Identifier,Full name,Email address,Status,Group,Grade,Maximum grade,Changed,Comments"
    word, most = "Participant ", f"{2 * OUT_OF}.00"
    if language != "English":
        header, word, most = "K,N,E,S,G,B,M,Z,F", "Teilnehmer/in", f'"{2 * OUT_OF},00"'
    lines = [
        f"{word}{k},Learner {name},{name}@example.org,Not due,{group},,{most},-,- Kept"
        for k, name, group in [(1, "One", "Red_A"), (2, "Two", "Red_A"), (3, "Three", "Blue")]
    ]
    # The group's number is also a participant's.
    files = {"class/Red A_3_assignsubmission_file/a.ipynb": reply()}
    put(Path(), files | {"sheet.csv": "\n".join([header, *lines])})
    grade()
    enter_marks(SHEET, {"3": ("1", "")})
    grade("--update", "--roster", "sheet.csv")
    given = rows_of(Path("sheet.csv"))
    filled = [[*row[:5], "2", *row[6:]] for row in given[1:3]]
    assert rows_of(Path("gradebook-moodle.csv")) == [given[0], *filled]
    totals = [(row["learner"], row["total"]) for row in records_of(Path("gradebook.csv"))]
    assert totals == [("Learner Three", "0"), ("Red A", "1")]
    put(Path(), {"export.csv": "Student,ID,Section,Quiz (1)\nOne,3,A,"})
    assert "is from Canvas" in refusal(capsys, "--update", "--roster", "export.csv")


def test_a_folder_of_ones_own_and_a_plain_list(capsys):
    odd = ["=1+1", "@c", "<i>Zoë, Jr", "one_2027_1_a", "two_2027_1_a", "CON"]
    files = {f"{name}.ipynb": reply() for name in odd} | {
        "s1.ipynb.txt": reply(),
        "s1.html": "<p>",
        "two-learner/hw_1_2_a.ipynb": reply(),
        "s3/hw_1_2_a.ipynb": reply(),
        "s4\\exercises\\a.ipynb": reply(),
        "s5.ipynb": '{"cells": [',
        "s6.ipynb": notebook(["%%exercise 1-nothing\nanswer = 1"]),
        "s8.ipynb": second_module(),
        "marks.xlsx": "",
    }
    put(Path("class"), files)
    Path("class/s7").mkdir()
    listed = "number;name\nS1;Learner Öne\ns2;Learner Two\ns9;Learner Nine"
    put(Path(), {"list.csv": listed.encode("cp1252"), "other.csv": "Nobody"})
    rows = grade("--roster", "list.csv")
    assert "no learner's: 'marks.xlsx'" in capsys.readouterr().out
    guarded = {"'" * (name[0] in "=@") + name for name in odd}
    answered = guarded | {"s1", "two-learner", "s3", "s4"}
    assert {row["id"] for row in records_of(SHEET)} == answered
    assert set(rows) == answered | {"s5", "s6", "s7", "s8", "s9"}
    # One learner's slip does not add a module to what everyone owes.
    assert rows["s1"]["out of"] == str(len(KEYS)) and "None of the questions" in rows["s8"]["notes"]
    assert (rows["s1"]["learner"], rows["two-learner"]["learner"]) == ("Learner Öne", "Learner Two")
    assert "not a readable notebook" in rows["s5"]["notes"]
    assert "no question '1-nothing'" in rows["s6"]["notes"]
    assert all("Nothing was handed in" in rows[name]["notes"] for name in ("s7", "s9"))
    assert {"CON_.html", "_i_Zoë, Jr.html"} < {page.name for page in PAGES.glob("learners/*")}
    assert not any("<i>" in page.read_text(encoding="utf-8") for page in PAGES.rglob("*.html"))
    assert "Nobody who handed in" in refusal(capsys, "--update", "--roster", "other.csv")


def test_written_answers_are_gathered_and_their_marks_are_never_lost(capsys):
    beneath = json.loads(edition("learner")[PATH])
    at = next(k for k, c in enumerate(beneath["cells"]) if "%%exercise 1-reply" in str(c["source"]))
    beneath["cells"].insert(at + 1, {"cell_type": "markdown", "source": "In a text cell."})
    files = {
        "007.ipynb": reply(r"<script> and \beta"),
        "b.ipynb": notebook(['%%exercise 1-reply\nanswer = "Its quote is open']),
        "c.ipynb": json.dumps(beneath),
        "d.ipynb": edition("learner")[PATH],
        "e.ipynb": edited(
            edition("learner")[PATH], {"%%exercise 1-reply": "%exercise\nanswer = 'Headless'"}
        ),
    }
    put(Path("class"), files)
    rows = grade()
    assert "1-reply" not in rows["b"] and rows["b"]["out of"] == str(len(KEYS))
    assert rows["e"]["notes"] == "The %%exercise line was lost, and put back, for '1-reply'."
    page = (PAGES / "written/1-reply.html").read_text(encoding="utf-8")
    texts = [r"&lt;script&gt; and \beta", "Its quote is open", "In a text cell.", "Headless"]
    assert all(text in page for text in texts) and "A cohort study" in page
    assert page.count('class="answer"') == 4 and page.count("<li>") >= len(RUBRIC)

    marks = {"007": ("1,5", "Très `bien`"), "b": ("1", ""), "c": ("2", "")}
    enter_marks(SHEET, marks, ";", "cp1252")
    SHEET.write_bytes(saved := SHEET.read_bytes().replace(b";007;", b";7;"))
    put(Path("class"), {"c.ipynb": reply("Changed since."), "f.ipynb": reply()})
    rows = grade("--overwrite")
    assert {name: row["1-reply"] for name, row in rows.items()} == {
        **{"007": "1.5", "b": "1", "d": "0"},
        **dict.fromkeys("cef", ""),
    }
    assert (rows["007"]["percent"], rows["c"]["percent"]) == (f"{150 / OUT_OF:.1f}", "")
    assert "Très <code>bien</code>" in (PAGES / "learners/007.html").read_text(encoding="utf-8")
    assert "changed or gone: 'gradebook-written.csv, row 4'" in capsys.readouterr().out
    later = Path("gradebook-written-2.csv")
    assert SHEET.read_bytes() == saved and [row["id"] for row in records_of(later)] == ["c", "f"]
    enter_marks(later, {"f": ("99", "")})
    assert "Row 3 of gradebook-written-2.csv has the mark '99'" in refusal(capsys, "--update")


def test_a_second_run_clears_old_pages_and_keeps_what_is_the_instructors(capsys):
    put(Path("class"), {"a.ipynb": reply(), "b.ipynb": reply()})
    grade()
    assert "--overwrite" in refusal(capsys)
    put(Path(), {"gradebook.csv": "My own marks", PAGES / "learners/mine.html": "<p>"})
    own = PAGES / "learners/a.html"
    own.write_bytes(with_remark := own.read_bytes() + b"<p>Well argued.")
    Path("class/b.ipynb").unlink()
    assert set(grade("--overwrite")) == {"a"}
    pages = {page.name: page.read_bytes() for page in PAGES.glob("learners/*")}
    assert set(pages) == {"a.html", "a.edited.html", "mine.html"}
    assert pages["a.edited.html"] == with_remark != pages["a.html"]
    assert Path("gradebook.edited.csv").read_text() == "My own marks"
    assert "your roster" in refusal(capsys, "--update", "--roster", "gradebook-canvas.csv")
    Path("class/a.ipynb").unlink()
    assert "no notebook" in refusal(capsys, "--overwrite")


def test_a_gradebook_that_is_open_in_excel_does_not_lose_the_run(monkeypatch, capsys):
    put(Path("class"), {"a.ipynb": reply()})
    grade()
    put(Path("class"), {"b.ipynb": reply()})
    write = outputs.write_atomically

    def as_on_windows(path, content):
        if path.name == "gradebook.csv":
            raise PermissionError(13, "Access is denied")
        write(path, content)

    monkeypatch.setattr(outputs, "write_atomically", as_on_windows)
    assert set(grade("--overwrite")) == {"a"}
    assert "gradebook.csv is open" in capsys.readouterr().out
    assert [row["id"] for row in records_of(Path("gradebook.new.csv"))] == ["a", "b"]
    assert (PAGES / "learners/b.html").exists()
