"""Create each conda environment, and import in it, isolated, all that its scripts can import.

A run under `--sdm conda` cannot show a missing package, because scripts also see the launcher's.
Needs `conda` on PATH:  python .ci/check_environments.py [CONDA_PREFIX]
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from workflow.test_environments import ENVIRONMENTS, needed_imports  # noqa: E402

from tagvote.workflow.fingerprints import module_file  # noqa: E402

# pandas imports these only when a file needs them.
LATE_IMPORTS = ["pyarrow.parquet", "openpyxl"]
EVERY_ENVIRONMENT = ["features=[scd,autoencoder]", "search={mode: approximate}"]

prefix = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / ".snakemake/conda").resolve()
with tempfile.TemporaryDirectory() as folder:
    snakemake = [sys.executable, "-m", "snakemake", "all", "-s", ROOT / "Snakefile", "--cores", "1"]
    snakemake += ["--sdm", "conda", "--conda-prefix", prefix, "--config", *EVERY_ENVIRONMENT]
    subprocess.run([*snakemake, "--conda-create-envs-only"], cwd=folder, check=True)
    listed = subprocess.check_output([*snakemake, "--list-conda-envs"], cwd=folder, text=True)
    places = {
        name: Path(folder, place) for name, place in re.findall(r"(\w+)\.yaml\t.*\t(.+)", listed)
    }
    for name in ENVIRONMENTS:
        modules = [m for m in needed_imports(name) if module_file(m).is_file() or "." not in m]
        code = f"import sys; sys.path.insert(0, {str(ROOT / 'src')!r})\n"
        code += f"import {', '.join(sorted(modules) + LATE_IMPORTS)}"
        subprocess.run([places[name] / "bin/python", "-I", "-B", "-c", code], check=True)
        print(f"{name}: complete ({len(modules)} modules)")
