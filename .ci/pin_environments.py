"""Copy the versions in constraints.txt into envs/, since conda cannot read that file."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ON_PYPI = {"py-opencv": "opencv-python-headless", "pytorch-cpu": "torch"}
PINS = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "constraints.txt").read_text()))


def repinned(environment):
    def repin(spec):
        name = spec["name"]
        version = PINS.get(ON_PYPI.get(name, name.removesuffix("-base")), spec["version"])
        return f"- {name}{spec['equals']}{'.'.join(version.split('.')[:3])}"

    return re.sub(r"- (?P<name>[\w-]+)(?P<equals>==?)(?P<version>[\d.]+)", repin, environment)


if __name__ == "__main__":
    for path in (ROOT / "envs").glob("*.yaml"):
        path.write_text(repinned(path.read_text()))
