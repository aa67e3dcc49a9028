"""Who may vote in the jobs that search and vote."""

from collections.abc import Sequence
from typing import Any

from tagvote.formats.stage_files import read_owners
from tagvote.neighbors.points import NO_RULES, OwnerRules, Points
from tagvote.progress import listener
from tagvote.workflow.job_inputs import folder_of


def owner_rules(collection_files: Sequence[str], table: dict[str, Any]) -> OwnerRules:
    if not (table["exclude_own"] or table["one_vote_each"]):
        return NO_RULES
    owners = read_owners(folder_of(collection_files))
    return OwnerRules(owners, table["exclude_own"], table["one_vote_each"])


def notice_few_voters(points: Points, rules: OwnerRules, k: int) -> None:
    if rules.owners is not None and k > (voters := rules.most_voters(points)):
        listener().notice(f"k={k} is lowered to the {voters} voters that the owner rules leave.")
