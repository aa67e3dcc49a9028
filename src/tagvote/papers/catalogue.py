"""The figures and tables. Each is a target, drawn by the function of its name in its module."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path


@dataclass(frozen=True)
class Item:
    """`inputs` are keys of report.smk's `ITEM_INPUTS`, and `requires` of `ReportItems.lacking`."""

    kind: str
    file: str
    section: str
    title: str
    caption: str
    inputs: list[str]
    requires: list[str] = field(default_factory=list)
    shows_photos: bool = False

    @property
    def module(self) -> str:
        return f"tagvote.papers.{self.file}"


def by_a_model(files: Iterable[str]) -> bool:
    """A file's name says so, and then every item that is made from it."""
    return any(Path(file).name.startswith("model-") for file in files)


_lee_figure = partial(Item, "figure", "lee_figures", "lee")
_lee_photos = partial(Item, "figure", "lee_photos", "lee", shows_photos=True)
_lee_table = partial(Item, "table", "lee_tables", "lee")
_kennedy_figure = partial(Item, "figure", "kennedy_figures", "kennedy")
_kennedy_photos = partial(_kennedy_figure, shows_photos=True)
_kennedy_table = partial(Item, "table", "kennedy_tables", "kennedy")
_auto_table = partial(Item, "table", "auto_tables", "auto")
_own_leaderboard = partial(Item, "table", "leaderboards", "auto")
_survey_leaderboard = partial(Item, "table", "leaderboards", "survey")
_sweep = partial(Item, "figure", "sweep_figures", "survey")

_RETRIEVAL = (
    "Precision of the first 5 and 10 photos that carry a query tag, averaged over the queries. "
    "p is a paired t-test of P@5 against the baseline."
)
_RECOMMENDATION = (
    "The share of five recommended tags that the owner gave, for photos taken out of the "
    "collection. p is a paired t-test against the baseline. An owner omits many right tags, so "
    "the recommended tags that name a concept are also judged by what the photo shows."
)
_THEORY = (
    "Above: the share of the photos that show a tag's concept found among the k nearest. Below: "
    "the score that follows. The paper's figure is a sketch without values; k′ is our "
    "least-squares fit to the measured curve."
)
_COMPARED = [f"{kind}_estimates" for kind in ("voting", "recommendation", "compared", "own")]
_RETRIEVED = ["voting_estimates", "lee_control_estimates", "truth"]
_RECOMMENDED = ["recommendation_estimates", "lee_control_estimates"]
_SURVEYED = ["survey_estimates", "own_estimates"]
_CLAIMED = ("voting", "recommendation", "lee_control", "reliable", "kennedy_control", "study")

ITEMS = {
    "lee_example": _lee_photos(
        "Lee, Figs. 1 and 2: how neighbours vote",
        "One photo, its eight nearest neighbours, and what each vote weighs under each method.",
        ["collection", "truth", "vectors"],
        ["pixels"],
    ),
    "lee_judges": Item(
        "table",
        "judges",
        "lee",
        "The judges of Lee's protocol",
        "For the truth model_labelled, three judges saw each photo and no score, and the majority "
        "decides. They are runs of one language model, so they are not independent: their "
        "agreement shows that the answers repeat, and only that with people that they are right.",
        ["truth"],
        ["judges"],
    ),
    "lee_fig3": _lee_figure(
        "Lee, Fig. 3: tag relevance against k",
        "Mean score of relevant and non-relevant tags, with one standard deviation either side. "
        "The last column holds the values that the paper prints, for its own data.",
        ["voting_estimates"],
        ["truth"],
    ),
    "lee_fig4": _lee_figure(
        "Lee, Fig. 4: noise level after refinement",
        "The share of non-relevant tags among those kept, when one threshold removes 10% of the "
        "relevant ones. Lower is better. The paper prints only its level before refinement, 0.739.",
        ["voting_estimates"],
        ["truth"],
    ),
    "lee_refinement": _lee_table(
        "What is left of the gain in refinement",
        "Visual weights score frequent words higher, which pays where those are more often right. "
        "Tag frequency and shuffled vectors show what that alone catches; it cannot move the AUC "
        "within a concept.",
        ["voting_estimates", "lee_control_estimates"],
        ["truth"],
    ),
    "lee_table2": _lee_table("Lee, Table 2: retrieval", _RETRIEVAL, _RETRIEVED, ["truth"]),
    "lee_table3": _lee_table(
        "Lee, Table 3: retrieval with more neighbours",
        _RETRIEVAL,
        _RETRIEVED,
        ["truth"],
    ),
    "lee_table4": _lee_table("Lee, Table 4: recommendation", _RECOMMENDATION, _RECOMMENDED),
    "lee_table5": _lee_table(
        "Lee, Table 5: recommendation with more neighbours",
        _RECOMMENDATION,
        _RECOMMENDED,
    ),
    "lee_fig5": _lee_photos(
        "Lee, Fig. 5: recommended tags",
        "Four test photos drawn at random, with the five tags that each method recommends. "
        "A tick marks a tag that the owner gave.",
        ["collection", "recommendations"],
        ["pixels"],
    ),
    "lee_fig_a1": _lee_figure(
        "Lee, Fig. A-1: the model, for relevant tags", _THEORY, ["curves"], ["concepts"]
    ),
    "lee_fig_a2": _lee_figure(
        "Lee, Fig. A-2: the model, for non-relevant tags", _THEORY, ["curves"], ["concepts"]
    ),
    "kennedy_fig1": _kennedy_photos(
        "Kennedy, Fig. 1: similar photos with a specific tag",
        "Mined pairs, one for each tag, rarest tag first. Copies of one picture are left out.",
        ["collection", "pairs"],
        ["pixels"],
    ),
    "kennedy_fig4": _kennedy_figure(
        "Kennedy, Fig. 4: precision of user tags and reliable tags",
        "The expected precision of ten random photos with the query tag, and of ten on which that "
        "same tag is reliable, for each query that has ten. The paper prints a mean gain of 37%.",
        ["collection", "all_pairs", "truth"],
        ["judged_photos"],
    ),
    "kennedy_controls": _kennedy_table(
        "Fig. 4's test on shuffled vectors",
        "A popular tag finds a second witness by chance, so the gain counts only as far as it "
        "exceeds that of shuffled vectors.",
        ["reliable_estimates", "kennedy_control_estimates"],
        ["judged_photos"],
    ),
    "kennedy_yield": _kennedy_figure(
        "Precision against yield",
        "What a tighter distance limit buys, with and without the rule that owners differ. Labels "
        "give the limit, and each curve ends at its row of the next table. The paper has no limit; "
        "it finds a match for 7% of its photos.",
        ["collection", "all_pairs", "truth"],
        ["judged_photos"],
    ),
    "kennedy_rules": _kennedy_table(
        "What each rule keeps",
        "Pairs among each photo's nearest neighbours, the photos that find a match, and the "
        "precision of what they confirm.",
        ["reliable_estimates"],
    ),
    "kennedy_stand_in": _kennedy_table(
        "How well tag lists stand in for owners",
        "Where there are no owners, the study drops two photos that share a third or more of all "
        "their tags, as likely to be one owner's. Here that is checked against the real owners.",
        ["collection", "all_pairs"],
        ["owners"],
    ),
    "kennedy_fig5": _kennedy_figure(
        "Kennedy, Fig. 5: tag frequency against rank",
        "A power law is a straight line. The paper has over a million words, 2.6 tags a photo.",
        ["collection"],
    ),
    "kennedy_fig6": _kennedy_photos(
        "Kennedy, Fig. 6: kinds of specific tag",
        "The shares of the pairs with a rare, categorised tag, and the rarest pairs of each kind.",
        ["collection", "pairs", "categories"],
        ["categories"],
    ),
    "kennedy_fig7": _kennedy_figure(
        "Kennedy, Fig. 7: how specific the tags are",
        "Tags by the number of photos that carry them; rarer is more specific. Without players, "
        "reliable tags are compared with all tags.",
        ["collection", "pairs", "study_tags"],
    ),
    "kennedy_table1": _kennedy_table(
        "Kennedy, Table 1: the ESP game",
        "How often two players agree on any tag, and on a specific one, for photos where mining "
        "found a rare tag.",
        ["study_estimates"],
    ),
    "autoencoder": _kennedy_table(
        "What the autoencoder learned",
        "On photos held out from training: the squared error per pixel value, and the Jaccard "
        "overlap of a photo's tags and concepts with those of its 20 nearest among them.",
        ["autoencoder_estimates"],
        ["autoencoder"],
    ),
    "leaderboard": _own_leaderboard(
        "Leaderboard: the collection's own tags",
        "Lee's experiments, for every method that does not train. AUC, P@n, MAP and NDCG are means "
        "over concepts. Mixed-photo AP is a mean over the photos with both right and wrong tags.",
        _COMPARED,
        ["lee"],
    ),
    "leaderboard_gains": _own_leaderboard(
        "What auto gains over visual voting",
        "Differences from Visual on the same feature, with paired 95% intervals.",
        _COMPARED,
        ["lee"],
    ),
    "ablation": _auto_table(
        "What each part of auto adds",
        "Caught, with one ingredient taken away, and its paired difference from the whole method. "
        "Auto was designed on MIRFLICKR's 1st, 3rd, 5th... concepts; the even ones were held out.",
        [*_COMPARED, "choices"],
        ["lee", "truth"],
    ),
    "verdicts": _auto_table(
        "Verdicts by tag frequency",
        "The share of all tags that gets each verdict.",
        ["collection", "verdicts"],
    ),
    "verdict_quality": _auto_table(
        "What the verdicts catch and lose",
        "Unknown counts as kept. The second row of a truth calibrates on a random half of its "
        "judgements and measures on the other; its intervals span 200 such splits. The third is "
        "the rule that `tagvote run` follows by default.",
        ["verdict_estimates"],
        ["concepts"],
    ),
    "leaderboard_assignment": _survey_leaderboard(
        "Leaderboard: assignment",
        "A test photo brings only its pixels, and every concept is scored for it.",
        _SURVEYED,
    ),
    "leaderboard_refinement": _survey_leaderboard(
        "Leaderboard: refinement",
        "A test photo brings its pixels and its tags, and every concept is scored for it, so tags "
        "are added too.",
        _SURVEYED,
    ),
    "leaderboard_retrieval": _survey_leaderboard(
        "Leaderboard: retrieval",
        "The test photos that carry a concept as a tag are ranked.",
        _SURVEYED,
    ),
    "sweep_k": _sweep(
        "How many neighbours",
        "The survey's tasks at each k. Auto chooses its own, so its line is level.",
        ["survey_estimates"],
        ["sweep_k"],
    ),
    "sweep_voters": _sweep(
        "How many voters",
        "The same test photos, with a share of the voters. Each method is at its best k.",
        ["sweep_estimates"],
        ["sweep_voters"],
    ),
    "sweep_seeds": _sweep(
        "How much is luck",
        "Each seed draws the split, and all that is random in a method, anew.",
        ["sweep_estimates"],
        ["sweep_seeds"],
    ),
    "sweep_noise": _sweep(
        "How much noise",
        "A share of all tags, the voters' and the test photos', is moved to random other photos. "
        "The truth stays as it is.",
        ["sweep_estimates"],
        ["sweep_noise"],
    ),
    "claims": Item(
        "table",
        "claims",
        "summary",
        "Every claim in figures",
        "The figures behind each verdict, with the paired difference between real and shuffled "
        "vectors.",
        [f"{kind}_estimates" for kind in _CLAIMED],
    ),
}

ALIASES = {"lee_fig1": "lee_example", "lee_fig2": "lee_example"}
