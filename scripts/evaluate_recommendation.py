from pathlib import Path

from tagvote.evaluation import lee
from tagvote.evaluation.estimates import Bootstrap, write_estimates
from tagvote.formats.files import write_parquet
from tagvote.neighbors.points import OwnerRules
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_owner_rules, load_vectors

with job(snakemake):
    files, params, output = snakemake.input, snakemake.params, snakemake.output
    collection, bootstrap = load_collection(files.collection), Bootstrap(**params.bootstrap)
    test = lee.choose_test_photos(collection.index, params.test_photos, bootstrap.seed)
    for place, vectors in enumerate(files.vectors):
        recommended = lee.recommend(
            load_vectors(vectors),
            collection.tags,
            test,
            OwnerRules(**load_owner_rules(files.collection, params.rules)),
            params.methods,
            params.ks,
            bootstrap.seed,
            snakemake.threads,
        )
        estimates = lee.evaluate_recommendations(
            Path(vectors).stem, recommended, test, bootstrap, collection.owners
        )
        write_parquet(output.recommended[place], recommended)
        write_estimates(output.estimates[place], estimates)
