from tagvote.parallel import shard
from tagvote.report.review_page import make_thumbnails
from tagvote.workflow.job import job
from tagvote.workflow.loading import folder_of, load_collection

with job(snakemake):
    photos = load_collection(snakemake.input.collection).photos
    rows = shard(len(photos), int(snakemake.wildcards.shard), snakemake.params.shards)
    make_thumbnails(photos.iloc[rows], folder_of(snakemake.output), snakemake.threads)
