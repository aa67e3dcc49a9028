from pathlib import Path

from tagvote.evaluation.controls import lee_on_shuffled
from tagvote.evaluation.estimates import Bootstrap, write_estimates
from tagvote.evaluation.lee import choose_test_photos
from tagvote.methods.folksonomy import Folksonomy
from tagvote.neighbors.points import OwnerRules, Points
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_owner_rules, load_truth, load_vectors

with job(snakemake):
    files, params, estimates = snakemake.input, snakemake.params, {}
    collection, bootstrap = load_collection(files.collection), Bootstrap(**params.bootstrap)
    test = choose_test_photos(collection.index, params.test_photos, bootstrap.seed)
    judged = load_truth(files.truth).judged
    for path in files.vectors:
        folksonomy = Folksonomy(
            Points.of(load_vectors(path)),
            collection.index,
            OwnerRules(**load_owner_rules(files.collection, params.rules)),
            seed=bootstrap.seed,
            threads=snakemake.threads,
            samples_prior=params.samples_prior,
        )
        estimates |= lee_on_shuffled(
            Path(path).stem, folksonomy, collection, judged, test, params.ks, bootstrap
        )
    write_estimates(snakemake.output.estimates, estimates)
