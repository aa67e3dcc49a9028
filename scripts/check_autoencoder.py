import numpy as np

from tagvote.collection.truth import GroundTruth
from tagvote.evaluation.autoencoder_check import check_autoencoder
from tagvote.evaluation.estimates import Bootstrap, to_frame
from tagvote.files import write_parquet
from tagvote.workflow.job import job
from tagvote.workflow.loading import folder_of, load_collection

with job(snakemake):
    estimates = check_autoencoder(
        load_collection(snakemake.input.collection),
        GroundTruth.load(folder_of(snakemake.input.truth)),
        dict(np.load(snakemake.input.model)),
        Bootstrap(**snakemake.params.bootstrap),
    )
    write_parquet(snakemake.output.estimates, to_frame(estimates))
