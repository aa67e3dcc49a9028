import pandas as pd

from tagvote.evaluation.estimates import Bootstrap
from tagvote.evaluation.verdict_check import check_verdicts


def test_the_default_rule_is_measured_beside_the_given_one():
    verdicts = pd.DataFrame(
        {
            "score": [0.0, 1, 2, 3],
            "verdict": ["remove"] * 3 + ["keep"],
            "default_verdict": ["remove"] + ["keep"] * 3,
        }
    ).assign(judgeable=True, removable=True)
    judged = pd.DataFrame({"pair": range(4), "relevant": [False, False, True, True]})
    found = check_verdicts(verdicts, judged.assign(truth="t", tag="a"), 0.1, Bootstrap(20, 0))
    metrics = ("caught", "lost", "precision")
    assert [found["as_given", "t", metric].value for metric in metrics] == [1, 0.5, 2 / 3]
    assert [found["default_rule", "t", metric].value for metric in metrics] == [0.5, 0, 1]
