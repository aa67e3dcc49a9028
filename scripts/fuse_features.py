from tagvote.features.grid import fuse
from tagvote.formats.files import write_rows
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_vectors

with job(snakemake):
    features = [load_vectors(path) for path in snakemake.input.parts]
    write_rows(snakemake.output.vectors, len(features[0]), fuse(features))
