import pandas as pd

from tagvote.formats.files import write_csv
from tagvote.workflow.job import job
from tagvote.workflow.job_survey import load_survey

with job(snakemake):
    survey, output = load_survey(snakemake), snakemake.output
    collection = survey.collection
    tags = {"image": collection.images(collection.tags["row"]), "tag": collection.tags["spelling"]}
    for path, table in (
        (output.photos, survey.roles()),
        (output.concepts, pd.DataFrame({"tag": survey.words})),
        (output.tags, pd.DataFrame(tags)),
    ):
        write_csv(path, table.assign(data=collection.about["caveat"]))
