from pathlib import Path

from tagvote.errors import InputError
from tagvote.features.pretrained import copy_network
from tagvote.features.registry import LOOKER, LOOKER_NETWORK
from tagvote.progress import listener
from tagvote.workflow.job import job

with job(snakemake):
    folder = Path(snakemake.output.folder)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        copy_network(LOOKER_NETWORK, *snakemake.params.network, folder, f"{LOOKER}.model")
    except InputError as lack:
        listener().notice(f"No tag gets a second look. {lack} Then delete {folder}.")
