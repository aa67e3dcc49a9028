from pathlib import Path

from tagvote.formats.download import download
from tagvote.readers.mirflickr import has_official_truth
from tagvote.workflow.job import job

with job(snakemake):
    archive = Path(snakemake.output.archive)
    # Not a param: a new address is no reason to fetch 3 GB again.
    folder = snakemake.config["mirflickr"]["url"].rstrip("/")
    download(f"{folder}/{archive.name}", archive, snakemake.params.md5, has_official_truth)
