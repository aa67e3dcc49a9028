"""Opening what the jobs that search and vote work on."""

import logging
from collections.abc import Sequence
from typing import Any

from tagvote.collection.model import Collection
from tagvote.neighbors.points import NO_RULES, OwnerRules, Points
from tagvote.workflow.loading import folder_of

_log = logging.getLogger("tagvote")


def owner_rules(collection_files: Sequence[str], table: dict[str, Any]) -> OwnerRules:
    if not (table["exclude_own"] or table["one_vote_each"]):
        return NO_RULES
    owners = Collection.load_owners(folder_of(collection_files))
    return OwnerRules(owners, table["exclude_own"], table["one_vote_each"])


def notice_few_voters(points: Points, rules: OwnerRules, k: int) -> None:
    if rules.owners is not None and k > (voters := rules.most_voters(points)):
        _log.warning("k=%d is lowered to the %d voters that the owner rules leave.", k, voters)
