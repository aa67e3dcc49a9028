from pathlib import Path

from tagvote.evaluation.controls import lee_on_shuffled
from tagvote.evaluation.estimates import Bootstrap, to_frame
from tagvote.evaluation.recommendation import choose_test_photos
from tagvote.formats.files import write_parquet
from tagvote.methods.folksonomy import Folksonomy
from tagvote.neighbors.points import Points
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_truth, load_vectors
from tagvote.workflow.job_voters import owner_rules

with job(snakemake):
    files, params, estimates = snakemake.input, snakemake.params, {}
    collection, bootstrap = load_collection(files.collection), Bootstrap(**params.bootstrap)
    test = choose_test_photos(collection.index, params.test_photos, bootstrap.seed)
    judged = load_truth(files.truth).judged
    for path in files.vectors:
        folksonomy = Folksonomy(
            Points.of(load_vectors(path)),
            collection.index,
            owner_rules(files.collection, params.rules),
            seed=bootstrap.seed,
            threads=snakemake.threads,
            samples_prior=params.samples_prior,
        )
        estimates |= lee_on_shuffled(
            Path(path).stem, folksonomy, collection, judged, test, params.ks, bootstrap
        )
    write_parquet(snakemake.output.estimates, to_frame(estimates))
