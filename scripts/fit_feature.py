from tagvote.features.extraction import fit_model, kept_model
from tagvote.workflow.job import job
from tagvote.workflow.loading import load_collection

with job(snakemake):
    feature, params = snakemake.wildcards.feature, snakemake.params
    photos = load_collection(snakemake.input.collection).photos
    kept = kept_model(params.cache, params.collection, feature, params.settings, params.seed)
    fit_model(
        feature,
        photos,
        params.settings,
        params.seed,
        snakemake.threads,
        snakemake.output.model,
        kept,
    )
