"""Checks that need no conda. `.ci/check_environments.py` tries the real environments."""

import re
import sys
import tomllib

import pytest
import yaml
from running import ROOT

from tagvote.collection.readers import READERS
from tagvote.features.registry import FEATURES
from tagvote.workflow.fingerprints import imports, module_file, reachable
from tagvote.workflow.items import ITEMS

LAYERS = [
    "collection",
    "features",
    "neighbors",
    "relevance",
    "evaluation",
    "report",
    "workflow",
    "cli",
]
PACKAGES = {
    "PIL": "pillow",
    "cv2": "py-opencv",
    "faiss": "faiss-cpu",
    "huggingface_hub": "transformers",
    "matplotlib": "matplotlib-base",
    "pillow_heif": "pillow-heif",
    "seaborn": "seaborn-base",
    "skimage": "scikit-image",
    "torch": "pytorch-cpu",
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
    registered = {
        "base": READERS.values(),
        "vision": [feature.module for feature in FEATURES.values() if not feature.needs_torch],
        "deep": [feature.module for feature in FEATURES.values() if feature.needs_torch],
        "report": [item.module for item in ITEMS.values()],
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
def test_conda_and_pip_pin_the_same_versions(environment):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    specs = [*project["dependencies"], *project["optional-dependencies"]["deep"]]
    pip = dict(spec.split("==") for spec in specs if "==" in spec)
    renamed = {"py-opencv": "opencv-python-headless", "pytorch-cpu": "torch"}
    for name, version in pins(environment).items():
        if name not in ("python", "faiss-cpu"):
            assert pip[renamed.get(name, name.removesuffix("-base"))].startswith(version), name


def test_subpackages_import_only_leftwards():
    for place, layer in enumerate(LAYERS):
        later = tuple(f"tagvote.{name}" for name in LAYERS[place + 1 :])
        forbidden = (*later, *["snakemake"] * (layer != "cli"))
        for path in (ROOT / "src/tagvote" / layer).rglob("*.py"):
            assert not [name for name in imports(path) if name.startswith(forbidden)], path
