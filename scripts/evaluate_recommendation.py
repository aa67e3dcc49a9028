from pathlib import Path

from tagvote.evaluation import recommendation
from tagvote.evaluation.estimates import Bootstrap, to_frame
from tagvote.formats.files import write_parquet
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_vectors
from tagvote.workflow.job_voters import owner_rules

with job(snakemake):
    files, params, output = snakemake.input, snakemake.params, snakemake.output
    collection, bootstrap = load_collection(files.collection), Bootstrap(**params.bootstrap)
    test = recommendation.choose_test_photos(collection.index, params.test_photos, bootstrap.seed)
    for place, vectors in enumerate(files.vectors):
        recommended = recommendation.recommend(
            load_vectors(vectors),
            collection.tags,
            test,
            owner_rules(files.collection, params.rules),
            params.methods,
            params.ks,
            bootstrap.seed,
            snakemake.threads,
        )
        estimates = recommendation.evaluate_recommendations(
            Path(vectors).stem, recommended, test, bootstrap, collection.owners
        )
        write_parquet(output.recommended[place], recommended)
        write_parquet(output.estimates[place], to_frame(estimates))
