"""How release_0_1_0.zip was made: simulated photos, and what that release wrote for them.

python make_release_0_1_0.py THAT_RELEASES_COMMAND EMPTY_FOLDER
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

command, folder = sys.argv[1], Path(sys.argv[2])
colours = {"red": (200, 30, 30), "Sea Green": (30, 200, 30), "blue": (30, 30, 200)}
lines = ["image,tags"]
(folder / "photos").mkdir(parents=True)
for number in range(45):
    tag, colour = list(colours.items())[number % 3]
    pixels = np.random.default_rng(number).normal(colour, 25, (16, 16, 3)).clip(0, 255)
    Image.fromarray(pixels.astype(np.uint8)).save(folder / f"photos/{number}.png")
    lines.append(f"{number}.png,{tag}{'|red' * (number == 1)}")
(folder / "tags.csv").write_text("\n".join(lines))
(folder / "judgements.csv").write_text("image,tag,relevant\n2.png,blue,0\n")
options = "--tags tags.csv --judgements judgements.csv --feature scd+bovw --loss 0.2 -k 8"
subprocess.run([command, "run", "photos", "--out", "out", *options.split()], cwd=folder, check=True)

# These name the machine. The judgements are left to the run's own copy.
for name in (".snakemake", "logs"):
    shutil.rmtree(folder / "out/.tagvote" / name)
for name in ("out/.tagvote/snakemake.log", "judgements.csv"):
    (folder / name).unlink()
shutil.make_archive(str(Path(__file__).with_name("release_0_1_0")), "zip", folder)
