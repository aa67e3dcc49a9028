"""What tasks, truths and controls are called in `metrics.csv`. The DAG reads these too."""

from tagvote.methods.registry import AUTO, METHODS, K

ASSIGNMENT, REFINEMENT, RETRIEVAL = TASKS = ("assignment", "refinement", "retrieval")
QUERIES = "queries"  # the truth that judges photos as a whole
QUERY_TAGS = "query_tags"  # the same judgements, of the tags that name the query
SHUFFLED, SHUFFLED_WITHIN = "shuffled", "shuffled_within_query"
OWNER_TAGS = "owner_tags"  # the truth of recommendation
OWN_SCORES = "file"  # stands for the feature of scores that a user brings
YARDSTICKS = {"random": "Random order", "frequency": "Tag frequency", "user_tags": "User tags"}
RIVALS = {"visual": "gain", AUTO: "gain_over_auto"}  # and the columns of the differences from them


def survey_task(task: str) -> str:
    """Apart from Lee's experiments, two of which have the same names."""
    return f"survey_{task}"


def controlled(feature: str, control: str = SHUFFLED) -> str:
    return f"{feature}:{control}"


def swept(feature: str, varied: str, value: float) -> str:
    return f"{feature}:{varied}={value:g}"


def on_leaderboard(feature: str, name: str, same_rules: bool = True) -> tuple[str, str]:
    """The feature and method that a leaderboard's row is filed under.

    Unless they follow the `same_rules` on owners, it must not replace the row of a paper's table.
    """
    method = METHODS.get(name)
    if method and not method.needs_pixels:
        return "none", name
    differs = method and method.k is K.GIVEN and not same_rules
    return feature, f"{name}:owner_rules" if differs else name
