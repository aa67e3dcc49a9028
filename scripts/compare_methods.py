import pandas as pd

from tagvote.evaluation.estimates import Bootstrap, Key, write_estimates
from tagvote.evaluation.lee import choose_test_photos, compare_methods
from tagvote.evaluation.names import on_leaderboard
from tagvote.formats.stage_files import read_scores
from tagvote.methods.folksonomy import Folksonomy
from tagvote.neighbors.points import OwnerRules, Points
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_truth, load_vectors

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    collection, bootstrap = load_collection(files.collection), Bootstrap(**params.bootstrap)
    points, rules = Points.of(load_vectors(files.vectors)), OwnerRules(collection.owners)
    ablated = pd.read_parquet(files.ablations).add_prefix("auto_")
    estimates = compare_methods(
        snakemake.wildcards.feature,
        Folksonomy(points, collection.index, rules, None, bootstrap.seed, snakemake.threads),
        collection,
        load_truth(files.truth).judged,
        choose_test_photos(collection.index, params.test_photos, bootstrap.seed),
        params.methods,
        params.ks,
        params.k,
        [read_scores(files.scores), *((n, params.k, s.to_numpy()) for n, s in ablated.items())],
        bootstrap,
    )
    filed = {
        Key(task, *on_leaderboard(feature, method, params.same_rules), *rest): estimate
        for (task, feature, method, *rest), estimate in estimates.items()
    }
    write_estimates(snakemake.output.estimates, filed)
