import numpy as np

from tagvote.formats.files import write_rows
from tagvote.workflow.job import job

with job(snakemake):
    sizes = {path: len(np.load(path, mmap_mode="r")) for path in snakemake.input.shards}
    shards = (np.load(path) for path, size in sizes.items() if size)
    write_rows(snakemake.output.vectors, sum(sizes.values()), shards)
