import numpy as np

from tagvote.evaluation.autoencoder_check import check_autoencoder
from tagvote.evaluation.estimates import Bootstrap, write_estimates
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_truth

with job(snakemake):
    estimates = check_autoencoder(
        load_collection(snakemake.input.collection),
        load_truth(snakemake.input.truth),
        dict(np.load(snakemake.input.model)),
        Bootstrap(**snakemake.params.bootstrap),
    )
    write_estimates(snakemake.output.estimates, estimates)
