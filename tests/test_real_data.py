"""Agreement with an independent float64 implementation, on the reduced MIRFLICKR and on Div400."""

import numpy as np
import pandas as pd
import pytest
from running import snakemake

# k, method, P@5, P@10, noise level, caught, mean score of relevant and of non-relevant tags
SCD = [
    (1000, "baseline", 0.915, 0.905, 0.145, 0.124, 10.96, 3.65),
    (1000, "rank", 0.884, 0.868, 0.141, 0.153, 0.1747, 0.0621),
    (1000, "visual", 0.947, 0.926, 0.130, 0.229, 20.80, 13.77),
    (3000, "baseline", 0.921, 0.900, 0.147, 0.109, 17.71, 5.23),
    (3000, "visual", 0.926, 0.937, 0.129, 0.237, 44.07, 32.33),
]


def test_mirflickr_with_scd(real_data, tmp_path):
    source = f"source={real_data / 'mirflickr25k-128px'}"
    settings = ("collection=mirflickr25k", "features=[scd]", "k_values=[1000,3000]", "bootstrap=20")
    snakemake(tmp_path, "lee_table2", "--config", *settings, source)
    assert "Nothing to be done" in snakemake(tmp_path, "lee_table2", "--config", *settings)
    estimates = pd.read_parquet(
        tmp_path / "results/mirflickr25k/estimates/voting_scores/scd.parquet"
    )
    values = estimates.query("truth == 'potential'").set_index(["k", "method", "metric"])["values"]
    values = values.str[0].sort_index()
    for k, method, *expected in SCD:
        ours = values[k, method]
        shares = ours[["p_at_5", "p_at_10", "noise_level", "caught"]]
        assert shares.tolist() == pytest.approx(expected[:4], abs=0.01)
        assert ours[["mean_relevant", "mean_non_relevant"]].tolist() == pytest.approx(
            expected[4:], rel=0.02
        )
    assert values[0, "random"][["p_at_5", "noise_level"]].tolist() == pytest.approx(
        [0.827, 0.149], abs=0.001
    )
    table = (tmp_path / "reports/mirflickr25k/tables/lee_table2.md").read_text(encoding="utf-8")
    assert "reduced copy: 128 px, 92,808 tags, no owners" in table


def test_div400(real_data, tmp_path):
    settings = "collection=div400", "kennedy={shuffles: 10}", "bootstrap=20"
    targets = "kennedy_rules", "kennedy_controls"
    snakemake(tmp_path, *targets, "--config", *settings, f"source={real_data / 'div400'}")
    controls = pd.read_csv(tmp_path / "reports/div400/tables/kennedy_controls.csv")
    columns = ["confirmed", "precision", "queries", "user_precision", "reliable_precision"]
    real, shuffled, within = controls[columns].to_numpy()
    assert real == pytest.approx([1356, 0.862, 37, 0.795, 0.871], rel=0.01)
    assert shuffled[:2] == pytest.approx([378, 0.723], rel=0.07)
    assert within == pytest.approx([2479, 0.72, 61, 0.696, 0.701], rel=0.05)
    table = pd.read_csv(tmp_path / "reports/div400/tables/kennedy_rules.csv")
    counts = [[44_479, 12_421], [22_550, 9198], [1803, 1554]]
    assert table[["pairs", "photos"]][1:4].to_numpy() == pytest.approx(np.array(counts), rel=0.01)
    assert table["precision_queries"][:4].tolist() == pytest.approx(
        [0.586, 0.597, 0.666, 0.752], abs=0.005
    )
