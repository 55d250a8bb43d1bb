"""What lets a handout stand on its own: a page that says how to start, and Binder's files."""

import json
import re
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from mdteach.documents import for_markdown
from mdteach.workspace.outline import OWN_OUTLINE, course_root, settings, title
from mdteach.workspace.storage import StorageError, files_in

BINDER = "https://mybinder.org"
ADDRESS = re.compile(r"https://([\w.-]+(?::\d+)?)/([\w.~%/-]+?)(?:\.git)?/?", flags=re.A)


def repository_and_branch(address: str) -> tuple[str, str]:
    """An address as a browser shows it may name a branch or a commit. If not, that is ""."""
    repository, *named = re.split(r"(?:/-)?/(?:tree|commit)/", address.strip(" /"), maxsplit=1)
    return repository, unquote("".join(named))


def binder_link(address: str) -> str:
    """The link that launches a public repository, at the branch that its address names."""
    if not (found := ADDRESS.fullmatch(address.strip())):
        raise StorageError(
            f"{address!r} is not the address of a public repository. Copy it from your browser: "
            "it starts with https://, and has no password in it."
        )
    host = found[1].lower().removeprefix("www.")
    repository, named = repository_and_branch(found[2])
    branch = quote(named or "HEAD", safe="")
    if host == "github.com":
        return f"{BINDER}/v2/gh/{repository}/{branch}"
    if host == "gitlab.com":
        return f"{BINDER}/v2/gl/{quote(repository, safe='')}/{branch}"
    return f"{BINDER}/v2/git/{quote(f'https://{host}/{repository}', safe='')}/{branch}"


def binder_badge(address: str) -> str:
    """Markdown for a button that follows that link."""
    return f"[![Launch on Binder]({BINDER}/badge_logo.svg)]({binder_link(address)})"


def installed_from() -> str:
    """The public repository and commit that this mdteach came from, as pip names them, or ""."""
    origin = json.loads(distribution("mdteach").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if "vcs_info" not in origin or url.scheme != "https" or url.username:
        return ""
    return f"git+{url.geturl()}@{origin['vcs_info']['commit_id']}"


def pip_requirement(course: Path) -> str:
    """What a learner installs for this course, or "" if its outline does not say from where."""
    source = settings(course).get("mdteach", "").strip()
    if re.search(r"""[\s"$`]""", source):
        raise StorageError(f"`mdteach` in {OWN_OUTLINE} must be one address that pip can install.")
    return f"mdteach[course] @ {source}" if source else ""


def workflow_files() -> dict[str, bytes]:
    """By which GitHub builds and publishes the site of our repository, or of a handout."""
    return {".github/workflows/site.yml": Path(__file__).with_name("publishing.yml").read_bytes()}


def hosting_files(course: Path, address: str | None) -> dict[str, bytes]:
    """A handout's README and, if it has a public address, the files for Binder and GitHub Pages."""
    requirement = pip_requirement(course)
    install = [f'pip install "{requirement}"'] * bool(requirement)
    page = [
        f"# {for_markdown(title(course))}",
        *([binder_badge(address)] if address else []),
        "On your own computer, with Python 3.14 or later"
        + ("" if requirement else " and mdteach installed")
        + ", run this in the folder that holds this page:",
        "\n".join(["```sh", *install, "mdteach start --course .", "```"]),
        "JupyterLab opens on your own copy, in `~/mdteach-course`. Do the same with each later "
        "handout: it adds what is new, and never overwrites your work.",
    ]
    files = {"README.md": ("\n\n".join(page) + "\n").encode()}
    if not address:
        return files
    if not requirement:
        raise StorageError(
            f"Binder must install mdteach. Say from where in {OWN_OUTLINE}, as "
            'mdteach = "git+https://HOST/OWNER/mdteach@COMMIT".'
        )
    files |= files_in(course_root(), "binder") | workflow_files()
    for name, ours, theirs in (
        ("binder/requirements.txt", rb"(?m)^\./\S*", requirement),
        ("binder/postBuild", rb"mdteach start", "mdteach start --course ."),
    ):
        files[name] = re.sub(ours, theirs.replace("\\", "\\\\").encode(), files[name])
    return files
