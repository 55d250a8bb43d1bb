"""By the guide's own commands: make a course, have three learners answer it, and mark them."""

import json
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from mdteach import cli
from mdteach.workspace.outline import course_root
from tests.end_to_end.conftest import run
from tests.workspace.classes import edited, enter_marks, put, records_of, rows_of, zipped

pytestmark = pytest.mark.slow

STUDY, ASSESSMENT = "own/our-study.ipynb", "own/our-assessment.ipynb"
RATE = "%%exercise study-response-rate\ndef response_rate(values):\n    return np.mean({})"
WEIGHTED = """%%exercise survey-mean
seen = data["pressure"].notna()
weights = 1 / seen.groupby(data["age"]).transform("mean")
answer = round(np.average(data["pressure"][seen], weights=weights[seen]), 2)
print("mine", answer)"""
WORDS = (
    "It takes the missing readings to be like the others of that age, which no data here can show."
)
COLUMNS = ("learner", "id", "study-response-rate", "survey-mean", "survey-assumption")
TOTALS = ("total", "out of", "percent")


@pytest.fixture
def installed(repository, tmp_path):
    """A stock install that borrows our libraries, since fetching them all again takes minutes."""
    environment = tmp_path / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    pip = [sys.executable, "-m", "pip", "--python", environment]
    run(*pip, "install", "--no-deps", repository, cwd=tmp_path)
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return environment / "bin"


def commands(page):
    text = (course_root() / "course" / page).read_text(encoding="utf-8")
    blocks = re.findall(r"(?s)```sh\n(.*?)```", text)
    return [shlex.split(line) for block in blocks for line in block.splitlines()]


def as_instructor(command):
    assert command[0] == "mdteach" and cli.main(command[1:]) == 0


def gradebook():
    rows = records_of(Path("gradebook.csv"))
    marks = [tuple(row[name] for name in (*COLUMNS, *TOTALS) if name in row) for row in rows]
    return marks, [row["notes"] for row in rows]


def printed(path):
    outputs = [
        o for cell in json.loads(path.read_bytes())["cells"] for o in cell.get("outputs", [])
    ]
    assert not any(output["output_type"] == "error" for output in outputs)
    return "".join("".join(o.get("text", o.get("data", {}).get("text/plain", ""))) for o in outputs)


def answer_as_learners(start, home, folder):
    """One and Two work alone. Three takes One's assessment, with One's number typed in."""
    work = {name: folder / name / "my-work" for name in ("one", "two", "three")}
    for place in work.values():
        shutil.copytree("handout", place.parent / "handout")
        run(*start, "--no-launch", cwd=place.parent, env=home)

    def fill(name, path, changes, of=None):
        put(work[name], {path: edited((work[of or name] / path).read_bytes(), changes)})
        return work[name] / path

    def execute(*paths):
        jupyter_execute = "from nbclient.cli import main; main()"
        run("python", "-c", jupyter_execute, "--inplace", *paths, env=home, cwd=folder)

    right = {
        "%%exercise survey-mean": WEIGHTED,
        "%%exercise survey-assumption": f'%%exercise survey-assumption\nanswer = """{WORDS}"""',
    }
    execute(
        lesson := fill("one", STUDY, {"%%exercise": RATE.format("~np.isnan(values)")}),
        slip := fill("two", STUDY, {"%%exercise": RATE.format("np.isnan(values)")}),
        first := fill("one", ASSESSMENT, right | {"learner =": 'learner = "s1001"'}),
        second := fill("two", ASSESSMENT, right | {"learner =": 'learner = "S 1002"'}),
    )
    assert "Correct" in printed(lesson) and "the share missing" in printed(slip)
    assert "marked later" in printed(first) and "Correct" not in printed(first)
    number, other = (re.search(r"mine (\S+)", printed(path))[1] for path in (first, second))
    assert number != other
    typed = {"%%exercise survey-mean": f"%%exercise survey-mean\nanswer = {number}"}
    execute(fill("three", ASSESSMENT, typed, of="one"))
    bundle = "import mdteach; mdteach.bundle(); print(mdteach.__file__)"
    assert run("python", "-c", bundle, cwd=work["two"] / "own", env=home).startswith(str(folder))
    return work


def test_from_a_new_course_to_the_gradebook(home, tmp_path, monkeypatch):
    new, build, start, *_ = commands("own-course.md")
    mark, update, with_roster = commands("marking.md")
    (office := tmp_path / "office").mkdir()
    monkeypatch.chdir(office)
    as_instructor(new)
    # Under one seed in some hundreds, two learners' answers would agree within the tolerance.
    put(office, {"my-course/private/seed.txt": "1"})
    as_instructor(build)
    work = answer_as_learners(start, home, tmp_path)
    (bundle,) = work["two"].glob("*.zip")
    handed_in = [
        ("One", 1, work["one"] / STUDY),
        ("One", 1, work["one"] / ASSESSMENT),
        ("Two", 2, bundle),
        ("Three", 3, work["three"] / ASSESSMENT),
    ]
    people = {1: "One", 2: "Two", 3: "Three", 4: "Four"}
    no_lesson = "'Our study' was not handed in."

    # From Canvas. Until the roster comes, nothing says whose the copied identifier is.
    files = {
        f"{name.lower()}learner_4821{k}_991200{upload}_{path.name}": path.read_bytes()
        for upload, (name, k, path) in enumerate(handed_in)
    }
    export = [f'"{name}, Learner",4821{k},s100{k},login{k},A' for k, name in people.items()]
    roster = "\n".join(["Student,ID,SIS User ID,SIS Login ID,Section", *export])
    put(office, {"submissions.zip": zipped(files), "roster.csv": roster})
    as_instructor(mark)
    marks, notes = gradebook()
    assert marks == [
        ("onelearner", "48211", "1", "", "1", "2", ""),
        ("threelearner", "48213", "0", "", "0", "2", ""),
        ("twolearner", "48212", "0", "1", "1", "2", "50.0"),
    ]
    assert "shared with threelearner" in notes[0] and "--roster" in notes[0] and not notes[2]
    assert Path("gradebook-feedback/written/survey-assumption.html").read_text().count(WORDS) == 3
    given = {"48211": ("2", "Clear."), "48212": ("1.5", ""), "48213": ("0", "")}
    enter_marks(Path("gradebook-written.csv"), given)
    as_instructor(update)
    assert gradebook()[0][2] == ("twolearner", "48212", "0", "1", "1.5", "2.5", "4", "62.5")
    as_instructor(with_roster)
    assert gradebook() == (
        [
            ("Four, Learner", "48214", "0", "0", "0", "0", "4", "0.0"),
            ("One, Learner", "48211", "1", "1", "2", "4", "4", "100.0"),
            ("Three, Learner", "48213", "0", "0", "0", "0", "4", "0.0"),
            ("Two, Learner", "48212", "0", "1", "1.5", "2.5", "4", "62.5"),
        ],
        [
            "Nothing was handed in.",
            "",
            f"{no_lesson} The identifier 's1001' is someone else's, so the answers were marked "
            "against the data of 's1003'. It belongs to One, Learner (48211).",
            "",
        ],
    )
    imported = [(row[1], row[-1]) for row in rows_of(Path("gradebook-canvas.csv"))[1:]]
    assert imported == [("", "4"), ("48211", "4"), ("48213", "0"), ("48212", "2.5")]
    copier = Path("gradebook-feedback/learners/Three, Learner (48213).html").read_text()
    assert "One, Learner" not in copier

    # From Moodle. This time the copier has changed the identifier, and kept the number.
    shutil.copytree(office / "my-course", tmp_path / "annexe/my-course")
    monkeypatch.chdir(tmp_path / "annexe")
    copy = work["three"] / ASSESSMENT
    copy.write_text(edited(copy.read_bytes(), {"learner =": 'learner = "s1003"'}))
    files = {
        f"Learner {name}_773{k}_assignsubmission_file/{path.name}": path.read_bytes()
        for name, k, path in handed_in
    }
    sheet = [f"Participant 773{k},Learner {name},s100{k},-,,20.00,-" for k, name in people.items()]
    header = "Identifier,Full name,ID number,Status,Grade,Maximum grade,Last modified (grade)"
    put(Path(), {"submissions.zip": zipped(files), "roster.csv": "\n".join([header, *sheet])})
    as_instructor(with_roster)
    assert gradebook() == (
        [
            ("Learner Four", "7734", "0", "0", "0", "2", "0.0"),
            ("Learner One", "7731", "1", "1", "2", "2", "100.0"),
            ("Learner Three", "7733", "0", "0", "0", "2", "0.0"),
            ("Learner Two", "7732", "0", "1", "1", "2", "50.0"),
        ],
        ["Nothing was handed in.", "", no_lesson, ""],
    )
    imported = {row["Identifier"]: row["Grade"] for row in records_of(Path("gradebook-moodle.csv"))}
    assert imported == {"Participant 7731": "20", "Participant 7732": "10", "Participant 7733": "0"}
