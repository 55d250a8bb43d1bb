"""Whose data an assessment is marked against, when a notebook may be a copy of another's."""

from collections import defaultdict

from mdteach.gradebook.downloads import Learner
from mdteach.gradebook.rosters import goes_by, name_forms
from mdteach.grading.assessments import normalised
from mdteach.inputs.errors import joined


class Identities:
    """Made from the whole class, and from the identifier that each answered assessment gives."""

    def __init__(self, everyone: list[Learner], claims: list[tuple[Learner, str | None]]) -> None:
        self.everyone = everyone
        self.claimants: dict[str, dict[int, Learner]] = defaultdict(dict)
        for learner, declared in claims:
            self.claimants[normalised(declared)][id(learner)] = learner

    def settle(self, learner: Learner, declared: str | None) -> str | None:
        """The identifier to mark against, or None to leave it unmarked. Doubts are noted."""
        if declared is None:
            learner.notes.append(
                'No line gives an identifier, as `learner = "..."`, so the answers that depend '
                "on it are not marked."
            )
            learner.remarks.append("To settle it, add that line to their notebook.")
            return None
        owners = self._owners(declared)
        others = [c for c in self.claimants[normalised(declared)].values() if c is not learner]
        if any(owner is learner for owner in owners):
            if twins := [other for other in others if any(other is owner for owner in owners)]:
                learner.remarks.append(f"{declared!r} is also given by {_named(twins)}.")
            return declared
        if owners:
            own = [*learner.identifiers, learner.id][0]
            learner.notes.append(
                f"The identifier {declared!r} is someone else's, so the answers were marked "
                f"against the data of {own!r}."
            )
            learner.remarks.append(f"It belongs to {_named(owners)}.")
            return own
        if others:
            learner.notes.append(
                f"Someone else also gives the identifier {declared!r}, so the answers that depend "
                "on it are not marked yet."
            )
            learner.remarks.append(
                f"It is shared with {_named(others)}. To settle it, put the line 'ID,{declared}', "
                "with its owner's ID, in a file, and run again with --update --roster FILE."
            )
            return None
        return declared

    def _owners(self, declared: str) -> list[Learner]:
        """An identifier says more than a name, which two people may share."""
        exact = [each for each in self.everyone if normalised(declared) in goes_by(each)]
        forms = name_forms(declared)
        return exact or [each for each in self.everyone if forms & name_forms(each.name)]


def _named(learners: list[Learner]) -> str:
    return joined(learner.label for learner in learners)
