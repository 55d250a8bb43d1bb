"""The workflow by which GitHub builds and publishes a repository's site."""

from pathlib import Path


def workflow_files() -> dict[str, bytes]:
    """By relative path. The same one serves our repository and an instructor's handout."""
    return {".github/workflows/site.yml": Path(__file__).with_suffix(".yml").read_bytes()}
