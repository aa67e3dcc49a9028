"""The report's terms, each defined where it first appears."""

import re

# A term, what finds it in a text, and what it means.
_TERMS = (
    (
        "Feature",
        r"\bfeatures?\b",
        "how a photo is described as a vector, so that two can be compared",
    ),
    ("SCD", r"\bSCD\b", "a feature: MPEG-7's scalable colour descriptor"),
    ("BoVW", r"\bBoVW\b", "a feature: a bag of visual words, which counts local patterns"),
    (
        "Autoencoder",
        r"\bAutoencoder\b",
        "a feature: the code of a network that learned to redraw these photos",
    ),
    ("DINOv2", r"\bDINOv2\b", "a feature: a pretrained vision network"),
    ("SigLIP 2", r"\bSigLIP\b", "a feature: a network pretrained on photos and their captions"),
    (
        "k",
        r"\bk =|\bbest k\b|against k\b",
        "how many of the most similar photos, its neighbours, vote on a photo",
    ),
    (
        "Baseline",
        r"\bbaseline\b",
        "one vote a neighbour, less the prior: what chance would give the tag",
    ),
    ("Rank", r"\brank (beats|in)\b", "each vote weighs one over its neighbour's rank"),
    ("Visual", r"\bvisual\b", "each vote weighs its neighbour's similarity (Lee's Eq. 8)"),
    ("Relevant", r"\brelevant\b", "the photo shows what the tag says"),
    (
        "Noise level",
        r"\bnoise level\b",
        "the share of wrong tags among those kept, once 10% of the right ones are lost",
    ),
    ("Retrieval", r"\bretrieval\b", "ranking the photos that carry a query tag"),
    (
        "Recommendation",
        r"\brecommend",
        "proposing tags for a photo; one is right if the owner gave it",
    ),
    ("P@n", r"P@[\dn]", "precision: the share of the first n results that are right"),
    ("Truth", r"\btruth\b", "the set of judgements that says which tags are right"),
    ("Concept", r"\bconcepts?\b", "a word for which the truth knows the photos that show it"),
    (
        "potential, salient",
        r"\b(potential|salient)\b",
        "two truths: the concept can be seen at all, or is prominent",
    ),
    (
        "query_tags",
        r"\bquery_tags\b",
        "a truth: a tag that names a query, such as a landmark, is right if the photo shows it",
    ),
    ("Plain kNN", r"\bkNN\b", "the neighbours' votes, with no prior taken off"),
    (
        "Caught",
        r"\bcaught\b",
        "the share of wrong tags removed at the cost of 10% of the right ones",
    ),
    ("AUC", r"\bAUC\b", "the chance that a right tag outscores a wrong one; 0.5 is guessing"),
    ("k′", "k′", "the k at which the model's curve bends"),
    ("Yield", r"\byield\b", "the share of photos that share a tag with a neighbour, under a rule"),
    ("Specific", r"\bspecific tag\b", "rare enough to name one place, plant, animal or model"),
    ("Players", r"\bplayers\b", "people who tag the same photos apart, to see where they agree"),
    ("file", r"(?-i:\bfile\b)(?! of)", "in place of a feature, scores that were brought as a file"),
    ("ESP game", r"\bESP\b", "two players tag the same photo apart, and score if they agree"),
    ("Jaccard overlap", r"\bJaccard\b", "what two sets share, as a part of all that they hold"),
    (
        "AP, MAP",
        r"\bM?AP\b",
        "the mean precision at each right result of a ranking; and its mean over concepts",
    ),
    (
        "MiAP",
        r"(?-i:\bMiAP\b)",
        "the mean over test photos of the AP of their ranked concepts; one with none counts 0",
    ),
    (
        "NDCG",
        r"\bNDCG\b",
        "right results, each counting less the lower it stands, as a share of the best order's",
    ),
    (
        "Auto",
        r"\bauto\b",
        "this project's method, which joins votes with a linear model of each word, the probe",
    ),
    (
        "Auto for assignment, for refinement",
        r"\bauto for\b",
        "Auto's score as log odds, which favour frequent words; and those with the photo's tags",
    ),
    (
        "The survey's methods",
        r"\b(TagProp|TagCooccur)\b",
        "TagProp, TagFeature and RelExample train on pixels; TagPosition, SemanticField and "
        "TagCooccur read only tags; TagRanking, TagCooccur+ and RobustPCA use both",
    ),
    (
        "Owner rules",
        r"\bowner rules\b",
        "no vote from a photo's own owner, and one from each other",
    ),
    ("Voters", r"\bvoters\b", "the photos that a method learns from"),
)


class Glossary:
    def __init__(self) -> None:
        self._undefined = list(_TERMS)

    def new_in(self, *texts: str) -> dict[str, str]:
        """The terms in these texts that no earlier call has defined."""
        text = " ".join(texts)
        found = [term for term in self._undefined if re.search(term[1], text, re.IGNORECASE)]
        self._undefined = [term for term in self._undefined if term not in found]
        return {name: meaning for name, _, meaning in found}
