"""Checks that need no conda. `.ci/check_environments.py` tries the real environments."""

import re
import runpy
import sys
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from running import ROOT

from tagvote.features.registry import ENCODERS
from tagvote.methods.registry import METHODS
from tagvote.papers.catalogue import ITEMS
from tagvote.readers.registry import READERS
from tagvote.workflow.fingerprints import imports, module_file, reachable

ROOMS = (
    *("collection", "formats", "words", "readers", "features", "neighbors", "methods", "verdicts"),
    *("model", "store", "edits", "search", "review", "run", "evaluation", "papers", "workflow"),
    *("api", "cli"),
)
PACKAGES = {
    "PIL": "pillow",
    "cv2": "py-opencv",
    "faiss": "faiss-cpu",
    "huggingface_hub": "transformers",
    "llvmlite": "numba",
    "markupsafe": "jinja2",
    "matplotlib": "matplotlib-base",
    "pillow_heif": "pillow-heif",
    "seaborn": "seaborn-base",
    "skimage": "scikit-image",
    "tokenizers": "transformers",
    "torch": "pytorch-cpu",
    "yaml": "pyyaml",
}
ENVIRONMENTS = sorted(path.stem for path in (ROOT / "envs").glob("*.yaml"))


def pins(environment):
    listed = yaml.safe_load((ROOT / f"envs/{environment}.yaml").read_bytes())["dependencies"]
    specs = [
        spec for entry in listed for spec in (entry["pip"] if isinstance(entry, dict) else [entry])
    ]
    return {parts[0]: parts[1] for spec in specs if len(parts := re.split("=+", spec)) > 1}


def needed_imports(environment):
    """Whatever the scripts of an environment can import, directly or through a registry."""
    rules = "".join(path.read_text() for path in (ROOT / "rules").glob("*.smk"))
    used = re.findall(r'conda:\s+(\S+).*?"\.\./(scripts/\w+\.py)"', rules, re.DOTALL)
    names = {
        f'"../envs/{environment}.yaml"',
        *["feature_env"] * (environment in ("vision", "deep")),
    }
    methods = [method.module for method in METHODS.values()]
    registered = {
        "base": [*(reader.module for reader in READERS.values()), *methods],
        "vision": [encoder.module for encoder in ENCODERS.values() if not encoder.extra],
        "deep": [encoder.module for encoder in ENCODERS.values() if encoder.extra],
        "report": [*(item.module for item in ITEMS.values()), *methods],
    }
    files = [ROOT / script for name, script in used if name in names]
    assert files
    files += map(module_file, registered.get(environment, ()))
    return {name for path in reachable(files) for name in imports(path)}


@pytest.mark.parametrize("environment", ENVIRONMENTS)
def test_an_environment_pins_all_that_its_scripts_import(environment):
    tops = {name.partition(".")[0] for name in needed_imports(environment)}
    packages = {PACKAGES.get(top, top) for top in tops - sys.stdlib_module_names - {"tagvote"}}
    assert "numpy" in packages and packages <= pins(environment).keys()


@pytest.mark.parametrize("environment", ENVIRONMENTS)
def test_an_environment_has_the_versions_of_the_constraints(environment):
    script = runpy.run_path(str(ROOT / ".ci/pin_environments.py"))
    text = (ROOT / f"envs/{environment}.yaml").read_text()
    stale = re.sub(r"(numpy|pandas|opencv|torch-cpu)=[\d.]+", r"\1=0.1", text)
    assert stale != text and script["repinned"](stale) == text


def test_the_constraints_pin_the_package_within_its_ranges():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pinned = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "constraints.txt").read_text()))
    for needed in map(
        Requirement, project["dependencies"] + project["optional-dependencies"]["deep"]
    ):
        assert "==" not in str(needed.specifier)
        if needed.name != "pydantic":  # which shapes no output
            assert pinned[needed.name] in needed.specifier


def test_each_room_imports_only_from_those_before_it():
    package = ROOT / "src/tagvote"
    assert set(ROOMS) == {path.parent.name for path in package.glob("*/__init__.py")}
    for place, room in enumerate(ROOMS):
        forbidden = ("snakemake.", *(f"tagvote.{name}." for name in ROOMS[place + 1 :]))
        for path in (package / room).rglob("*.py"):
            assert not [name for name in imports(path) if f"{name}.".startswith(forbidden)], path
