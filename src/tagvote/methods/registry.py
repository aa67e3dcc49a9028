"""The methods. What tells them apart is declared here, and a module loads when it is first used."""

from dataclasses import dataclass
from enum import Enum, auto
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from tagvote.errors import InputError

if TYPE_CHECKING:
    from tagvote.methods.scorer import Scorer


class K(Enum):
    """What the number of neighbours is to a method."""

    GIVEN = auto()  # the workflow tries each of `k_values`, under the collection's `owner_rules`
    CHOSEN = auto()  # the method chooses it, up to a limit, and always has both owner rules
    UNUSED = auto()  # the method asks no neighbours


@dataclass(frozen=True)
class Method:
    """What sets a method apart.

    needs_pixels: without, its scores are the same under every feature.
    needs_tags: it reads the photo's own tags, and so cannot do the survey's assignment.
    adds_tags: without, every word that the photo lacks scores 0, so it only serves retrieval.
    stacks: it solves for all the unseen photos at once, so they affect each other.
    slow: it trains, so ask for few words, at one k, and of unseen photos if that will do.
    swept: whether the workflow gives it jobs of its own for Lee's experiments.
    """

    scorer: str  # as module:Class
    label: str
    k: K = K.GIVEN
    family: str = ""  # the workflow sweeps the methods of a family together
    needs_pixels: bool = True
    needs_tags: bool = False
    adds_tags: bool = True
    stacks: bool = False
    slow: bool = False
    swept: bool = True

    @property
    def module(self) -> str:
        return self.scorer.partition(":")[0]

    def load(self) -> type["Scorer"]:
        return resolve_name(self.scorer)


VOTING, AUTO = "voting", "auto"
LEE_METHODS = ("baseline", "rank", "visual")


def _surveyed(scorer: str, label: str, k: K, **traits: Any) -> Method:
    return Method(f"tagvote.methods.survey.{scorer}", label, k, swept=False, **traits)


_NO_PIXELS = {"needs_pixels": False, "needs_tags": True}

METHODS = {
    "baseline": Method("tagvote.methods.voting:Baseline", "Baseline", family=VOTING),
    "rank": Method("tagvote.methods.voting:Rank", "Rank", family=VOTING),
    "visual": Method("tagvote.methods.voting:Visual", "Visual", family=VOTING),
    "knn": Method("tagvote.methods.voting:PlainKnn", "Plain kNN", family=VOTING),
    AUTO: Method("tagvote.methods.auto.scorer:Auto", "Auto", K.CHOSEN),
    "auto-refine": Method(
        "tagvote.methods.auto.refinement:AutoRefine",
        "Auto for refinement",
        K.CHOSEN,
        needs_tags=True,
        slow=True,
        swept=False,
    ),
    "tagposition": _surveyed(
        "tagranking:TagPosition", "TagPosition", K.UNUSED, **_NO_PIXELS, adds_tags=False
    ),
    "semanticfield": _surveyed(
        "cooccurrence:SemanticField", "SemanticField", K.UNUSED, **_NO_PIXELS
    ),
    "tagranking": _surveyed(
        "tagranking:TagRanking", "TagRanking", K.UNUSED, needs_tags=True, adds_tags=False
    ),
    "tagcooccur": _surveyed("cooccurrence:TagCooccur", "TagCooccur", K.UNUSED, **_NO_PIXELS),
    "tagcooccur+": _surveyed(
        "cooccurrence:TagCooccurPlus", "TagCooccur+", K.GIVEN, needs_tags=True
    ),
    "tagprop": _surveyed("tagprop:TagProp", "TagProp", K.GIVEN, slow=True),
    "tagfeature": _surveyed("classifiers:TagFeature", "TagFeature", K.UNUSED, slow=True),
    "relexample": _surveyed("classifiers:RelExample", "RelExample", K.GIVEN, slow=True),
    "robustpca": _surveyed(
        "robustpca:RobustPca", "RobustPCA", K.UNUSED, needs_tags=True, stacks=True, slow=True
    ),
}


def families() -> dict[str, list[str]]:
    """The names of the swept methods in each. A method without a family is its own."""
    found: dict[str, list[str]] = {}
    for name, method in METHODS.items():
        if method.swept:
            found.setdefault(method.family or name, []).append(name)
    return found


def require_method(name: object) -> None:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose one of {', '.join(METHODS)}.")
