"""The workflow against an independent float64 implementation, on all of two real collections."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import CORES, report

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"
SHARES = ["p_at_5", "p_at_10", "noise_level", "caught"]
MEANS = ["mean_relevant", "mean_non_relevant"]
SCD = {  # by k and method: the SHARES, then the MEANS
    (1000, "baseline"): (0.915, 0.905, 0.145, 0.124, 10.96, 3.65),
    (1000, "rank"): (0.884, 0.868, 0.141, 0.153, 0.1747, 0.0621),
    (1000, "visual"): (0.947, 0.926, 0.130, 0.229, 20.80, 13.77),
    (3000, "baseline"): (0.921, 0.900, 0.147, 0.109, 17.71, 5.23),
    (3000, "visual"): (0.926, 0.937, 0.129, 0.237, 44.07, 32.33),
}


def agreement(data):
    with tempfile.TemporaryDirectory() as folder:
        checks = [*mirflickr(data, Path(folder)), *div400(data, Path(folder))]
    rows = [
        (name, [round(float(v), 3) for v in ours], theirs, np.allclose(ours, theirs, *tolerances))
        for name, ours, theirs, *tolerances in checks
    ]
    report("Agreement", ["", "Ours", "Independent", "Agrees"], rows)
    if not all(row[-1] for row in rows):
        sys.exit("Some values do not agree.")


def make(folder, targets, *settings):
    command = [sys.executable, "-m", "snakemake", *targets, "-s", SNAKEFILE, "-c", str(CORES)]
    subprocess.run([*command, "--config", "bootstrap=20", *settings], cwd=folder, check=True)


def mirflickr(data, folder):
    """Each check is a name, our values, theirs, and the relative and absolute tolerance."""
    settings = "collection=mirflickr25k", "features=[scd]", "k_values=[1000,3000]"
    make(folder, ["lee_table2"], *settings, f"source={data / 'mirflickr25k-128px'}")
    found = pd.read_parquet(folder / "results/mirflickr25k/estimates/voting_scores/scd.parquet")
    found = found.query("truth == 'potential'").set_index(["k", "method", "metric"])["values"]
    values = found.str[0].sort_index()
    for (k, method), expected in SCD.items():
        yield f"{method}, k = {k}: shares", values[k, method][SHARES], expected[:4], 0, 0.01
        yield f"{method}, k = {k}: means", values[k, method][MEANS], expected[4:], 0.02, 0
    yield "random order", values[0, "random"][["p_at_5", "noise_level"]], (0.827, 0.149), 0, 0.001


def div400(data, folder):
    targets = "kennedy_rules", "kennedy_controls"
    make(folder, targets, "collection=div400", f"source={data / 'div400'}")
    rules, controls = (pd.read_csv(folder / f"reports/div400/tables/{t}.csv") for t in targets)
    columns = ["confirmed", "precision", "queries", "user_precision", "reliable_precision"]
    real, shuffled, within = controls[columns].to_numpy()
    yield "Div400", real, (1356, 0.862, 37, 0.795, 0.871), 0.01, 0
    yield "shuffled", shuffled[:2], (378, 0.723), 0.07, 0
    yield "shuffled within each query", within, (2479, 0.72, 61, 0.696, 0.701), 0.05, 0
    yield "pairs by rule", rules["pairs"][1:4], (44_479, 22_550, 1803), 0.01, 0
    yield "photos by rule", rules["photos"][1:4], (12_421, 9198, 1554), 0.01, 0
    yield "their precision", rules["precision_queries"][:4], (0.586, 0.597, 0.666, 0.752), 0, 0.005
