"""Write the settings' JSON schema and the picture of the rules. Needs Graphviz's `dot`."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tagvote.formats.files import write_json
from tagvote.workflow.settings import json_schema

ROOT = Path(__file__).parents[1]

write_json(ROOT / "config.schema.json", json_schema())
with tempfile.TemporaryDirectory() as empty:
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--rulegraph", "dot"]
    graph = subprocess.check_output(command, cwd=empty, text=True)
# Nearly every rule reads the collection, so an edge that a longer path implies is left out.
graph = subprocess.check_output(["tred"], input=graph, text=True)
graph = re.sub(r"(?m)^digraph.*", r"\g<0> rankdir=LR;", graph)
subprocess.run(["dot", "-Tsvg", "-o", ROOT / "docs/rules.svg"], input=graph, text=True, check=True)
