"""The figures and tables. Each is a target, drawn by the function of its name in its module."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial


@dataclass(frozen=True)
class Item:
    """`inputs` are keys of `RunFiles.item_inputs`, and `requires` of `RunFiles.lacks`."""

    kind: str
    module: str
    section: str
    title: str
    caption: str
    inputs: tuple[str, ...]
    requires: tuple[str, ...] = ()
    shows_photos: bool = False


def _item(
    kind: str,
    module: str,
    section: str,
    title: str,
    caption: str,
    inputs: Sequence[str],
    requires: Sequence[str] = (),
) -> Item:
    needs, shows_photos = (section, *requires), module.endswith("photos")
    module = f"tagvote.papers.{module}"
    return Item(kind, module, section, title, caption, tuple(inputs), needs, shows_photos)


_figure, _table = partial(_item, "figure"), partial(_item, "table")

_RETRIEVAL = (
    "Precision of the first 5 and 10 photos that carry a query tag, averaged over the queries. "
    "p is a paired t-test of P@5 against the baseline."
)
_RECOMMENDATION = (
    "The share of five recommended tags that the owner gave, for photos taken out of the "
    "collection. p is a paired t-test against the baseline."
)
_THEORY = (
    "Above: the share of the photos that show a tag's concept found among the k nearest. Below: "
    "the score that follows. The paper's figure is a sketch without values; k′ is our "
    "least-squares fit to the measured curve."
)
_TASKS = {
    "assignment": "A test photo brings only its pixels, and every concept is scored for it.",
    "refinement": "A test photo brings its pixels and its tags, and every concept is scored for "
    "it, so tags are added too.",
    "retrieval": "The test photos that carry a concept as a tag are ranked.",
}
_SWEEPS = {
    "sweep_k": (
        "How many neighbours",
        "The survey's tasks at each k. Auto chooses its own, so its line is level.",
        "survey_estimates",
    ),
    "sweep_voters": (
        "How many voters",
        "The same test photos, with a share of the voters. Each method is at its best k.",
        "sweep_estimates",
    ),
    "sweep_seeds": (
        "How much is luck",
        "Each seed draws the split, and all that is random in a method, anew.",
        "sweep_estimates",
    ),
    "sweep_noise": (
        "How much noise",
        "A share of all tags, the voters' and the test photos', is moved to random other photos. "
        "The truth stays as it is.",
        "sweep_estimates",
    ),
}
_CLAIMED = (
    "voting",
    "voting_recommendation",
    "lee_control",
    "reliable",
    "kennedy_control",
    "study",
)

ITEMS = {
    "lee_example": _figure(
        "lee_photos",
        "lee",
        "Lee, Figs. 1 and 2: how neighbours vote",
        "One photo, its eight nearest neighbours, and what each vote weighs under each method.",
        ["collection", "truth", "vectors"],
        ["pixels"],
    ),
    "lee_fig3": _figure(
        "lee_figures",
        "lee",
        "Lee, Fig. 3: tag relevance against k",
        "Mean score of relevant and non-relevant tags, with one standard deviation either side. "
        "The last column holds the values that the paper prints, for its own data.",
        ["voting_estimates"],
        ["truth"],
    ),
    "lee_fig4": _figure(
        "lee_figures",
        "lee",
        "Lee, Fig. 4: noise level after refinement",
        "The share of non-relevant tags among those kept, when one threshold removes 10% of the "
        "relevant ones. Lower is better. The paper prints only its level before refinement, 0.739.",
        ["voting_estimates"],
        ["truth"],
    ),
    "lee_refinement": _table(
        "lee_tables",
        "lee",
        "What is left of the gain in refinement",
        "Visual weights score frequent words higher, which pays where those are more often right. "
        "Tag frequency and shuffled vectors show what that alone catches; it cannot move the AUC "
        "within a concept.",
        ["voting_estimates", "lee_control_estimates"],
        ["truth"],
    ),
    "lee_table2": _table(
        "lee_tables",
        "lee",
        "Lee, Table 2: retrieval",
        _RETRIEVAL,
        ["voting_estimates", "truth"],
        ["truth"],
    ),
    "lee_table3": _table(
        "lee_tables",
        "lee",
        "Lee, Table 3: retrieval with more neighbours",
        _RETRIEVAL,
        ["voting_estimates", "truth"],
        ["truth"],
    ),
    "lee_table4": _table(
        "lee_tables",
        "lee",
        "Lee, Table 4: recommendation",
        _RECOMMENDATION,
        ["voting_recommendation_estimates"],
    ),
    "lee_table5": _table(
        "lee_tables",
        "lee",
        "Lee, Table 5: recommendation with more neighbours",
        _RECOMMENDATION,
        ["voting_recommendation_estimates"],
    ),
    "lee_fig5": _figure(
        "lee_photos",
        "lee",
        "Lee, Fig. 5: recommended tags",
        "Four test photos drawn at random, with the five tags that each method recommends. "
        "A tick marks a tag that the owner gave.",
        ["collection", "recommendations"],
        ["pixels"],
    ),
    "lee_fig_a1": _figure(
        "lee_figures",
        "lee",
        "Lee, Fig. A-1: the model, for relevant tags",
        _THEORY,
        ["curves"],
        ["concepts"],
    ),
    "lee_fig_a2": _figure(
        "lee_figures",
        "lee",
        "Lee, Fig. A-2: the model, for non-relevant tags",
        _THEORY,
        ["curves"],
        ["concepts"],
    ),
    "kennedy_fig1": _figure(
        "kennedy_photos",
        "kennedy",
        "Kennedy, Fig. 1: similar photos with a specific tag",
        "Mined pairs, one for each tag, rarest tag first. Copies of one picture are left out.",
        ["collection", "pairs"],
        ["pixels"],
    ),
    "kennedy_fig4": _figure(
        "kennedy_figures",
        "kennedy",
        "Kennedy, Fig. 4: precision of user tags and reliable tags",
        "The expected precision of ten random photos with the query tag, and of ten on which that "
        "same tag is reliable, for each query that has ten. The paper prints a mean gain of 37%.",
        ["collection", "all_pairs", "truth"],
        ["judged_photos"],
    ),
    "kennedy_controls": _table(
        "kennedy_tables",
        "kennedy",
        "Fig. 4's test on shuffled vectors",
        "A popular tag finds a second witness by chance, so the gain counts only as far as it "
        "exceeds that of shuffled vectors.",
        ["reliable_estimates", "kennedy_control_estimates"],
        ["judged_photos"],
    ),
    "kennedy_yield": _figure(
        "kennedy_figures",
        "kennedy",
        "Precision against yield",
        "What a tighter distance limit buys, with and without the rule that owners differ. Labels "
        "give the limit, and each curve ends at its row of the next table. The paper has no limit; "
        "it finds a match for 7% of its photos.",
        ["collection", "all_pairs", "truth"],
        ["judged_photos"],
    ),
    "kennedy_rules": _table(
        "kennedy_tables",
        "kennedy",
        "What each rule keeps",
        "Pairs among each photo's nearest neighbours, the photos that find a match, and the "
        "precision of what they confirm.",
        ["reliable_estimates"],
    ),
    "kennedy_fig5": _figure(
        "kennedy_figures",
        "kennedy",
        "Kennedy, Fig. 5: tag frequency against rank",
        "A power law is a straight line. The paper has over a million words, 2.6 tags a photo.",
        ["collection"],
    ),
    "kennedy_fig6": _figure(
        "kennedy_photos",
        "kennedy",
        "Kennedy, Fig. 6: kinds of specific tag",
        "The shares of the pairs with a rare, categorised tag, and the rarest pairs of each kind.",
        ["collection", "pairs", "categories"],
        ["categories"],
    ),
    "kennedy_fig7": _figure(
        "kennedy_figures",
        "kennedy",
        "Kennedy, Fig. 7: how specific the tags are",
        "Tags by the number of photos that carry them; rarer is more specific. Without players, "
        "reliable tags are compared with all tags.",
        ["collection", "pairs", "study_tags"],
    ),
    "kennedy_table1": _table(
        "kennedy_tables",
        "kennedy",
        "Kennedy, Table 1: the ESP game",
        "How often two players agree on any tag, and on a specific one, for photos where mining "
        "found a rare tag.",
        ["study_estimates"],
    ),
    "autoencoder": _table(
        "kennedy_tables",
        "kennedy",
        "What the autoencoder learned",
        "On photos held out from training: the squared error per pixel value, and the Jaccard "
        "overlap of a photo's tags and concepts with those of its 20 nearest among them.",
        ["autoencoder_estimates"],
        ["autoencoder"],
    ),
    "leaderboard": _table(
        "auto_tables",
        "auto",
        "Leaderboard: the collection's own tags",
        "Lee's experiments, for every method that does not train. AUC, P@n, MAP and NDCG are means "
        "over concepts. Mixed-photo AP, `miap` in the files, is a mean over the photos with both "
        "right and wrong tags.",
        ["leaderboard_estimates"],
        ["lee"],
    ),
    "leaderboard_gains": _table(
        "auto_tables",
        "auto",
        "What auto gains over visual voting",
        "Differences from Visual on the same feature, with paired 95% intervals.",
        ["leaderboard_estimates"],
        ["lee"],
    ),
    "ablation": _table(
        "auto_tables",
        "auto",
        "What each part of auto adds",
        "Caught, with one ingredient taken away, and its paired difference from the whole method. "
        "Auto was designed on MIRFLICKR's 1st, 3rd, 5th... concepts; the even ones were held out.",
        ["leaderboard_estimates", "choices"],
        ["lee", "truth"],
    ),
    "verdicts": _table(
        "auto_tables",
        "auto",
        "Verdicts by tag frequency",
        "The share of all tags that gets each verdict.",
        ["collection", "verdicts"],
    ),
    "verdict_quality": _table(
        "auto_tables",
        "auto",
        "What the verdicts catch and lose",
        "Unknown counts as kept. The second row of a truth calibrates on a random half of its "
        "judgements and measures on the other; its intervals span 200 such splits.",
        ["verdict_estimates"],
        ["concepts"],
    ),
    **{
        f"leaderboard_{task}": _table(
            "survey_tables", "survey", f"Leaderboard: {task}", text, ["survey_estimates"], ["exam"]
        )
        for task, text in _TASKS.items()
    },
    **{
        name: _figure("survey_figures", "survey", title, text, [estimates], ["exam", name])
        for name, (title, text, estimates) in _SWEEPS.items()
    },
    "claims": Item(
        "table",
        "tagvote.papers.claims_table",
        "summary",
        "Every claim in figures",
        "The figures behind each verdict. The last number is the paired difference between real "
        "and shuffled vectors.",
        tuple(f"{kind}_estimates" for kind in _CLAIMED),
    ),
}

ALIASES = {"lee_fig1": "lee_example", "lee_fig2": "lee_example"}
