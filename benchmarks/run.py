"""Run benchmarks and print Markdown tables: python benchmarks/run.py --data FOLDER [NAME ...]"""

import argparse
from importlib import import_module
from pathlib import Path

from measuring import hardware

MODULES = {
    "encoding": "encoders",
    "zero_shot": "encoders",
    "first_run": "encoders",
    "deep": "speed",
    "voting": "speed",
    "extraction": "speed",
    "exact": "scale",
    "approximate": "scale",
    "kennedy": "scale",
    "real_classes": "verdicts",
    "weak_classes": "verdicts",
    "real_keywords": "verdicts",
    "judged_keywords": "verdicts",
    "promise": "promise",
    "coverage": "verdicts",
    "mirflickr": "verdicts",
    "features": "verdicts",
    "planted": "planting",
    "applying": "applying",
    "interrupting": "applying",
    "reviewing": "reviewing",
    "missing": "finding",
    "suggesting": "finding",
    "boxes": "auditing",
    "leaks": "auditing",
    "outliers": "auditing",
    "box_scale": "auditing",
    "recall": "quality",
    "noise": "quality",
    "div400": "quality",
    "survey_cost": "survey",
    "refining": "survey",
    "agreement": "agreement",
    "projection_cost": "width",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(MODULES)}; all by default")
    parser.add_argument(
        "--data",
        type=Path,
        default=Path(),
        help="holds cifar10n, coco128, full-size, nus-sample, div400, mirflickr-500 and "
        "mirflickr25k-128px",
    )
    given = parser.parse_args()
    if unknown := set(given.names) - MODULES.keys():
        parser.error(f"there is no benchmark {unknown.pop()}")
    print(hardware())
    for name in given.names or MODULES:
        getattr(import_module(MODULES[name]), name)(given.data.resolve())
