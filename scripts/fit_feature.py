import shutil

from tagvote.features.extraction import fit_model, has_model, kept_model
from tagvote.formats.files import atomic
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection

with job(snakemake):
    feature, params, model = snakemake.wildcards.feature, snakemake.params, snakemake.output.model
    recipe = params.settings, params.seed
    kept = params.cache and kept_model(params.cache, params.collection, feature, *recipe)
    if not (kept and has_model(kept)):
        photos = load_collection(snakemake.input.collection).photos
        fit_model(feature, photos, *recipe, snakemake.threads, kept or model)
    if kept:
        with atomic(model) as partial:
            shutil.copyfile(kept, partial)
