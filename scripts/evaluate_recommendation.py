from tagvote.evaluation import recommendation
from tagvote.evaluation.estimates import Bootstrap, to_frame
from tagvote.io.files import write_parquet
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_vectors
from tagvote.workflow.job_voters import owner_rules

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    collection, bootstrap = load_collection(files.collection), Bootstrap(**params.bootstrap)
    test = recommendation.choose_test_photos(collection.index, params.test_photos, bootstrap.seed)
    recommended = recommendation.recommend(
        load_vectors(files.vectors),
        collection.tags,
        test,
        owner_rules(files.collection, params.rules),
        params.methods,
        params.ks,
        bootstrap.seed,
        snakemake.threads,
    )
    estimates = recommendation.evaluate_recommendations(
        snakemake.wildcards.feature, recommended, test, bootstrap
    )
    write_parquet(snakemake.output.recommended, recommended)
    write_parquet(snakemake.output.estimates, to_frame(estimates))
