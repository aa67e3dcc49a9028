import shutil

import numpy as np
import pandas as pd
from PIL import Image, ImageEnhance


def test_copies_are_grouped_and_their_disagreements_listed(tmp_path, command):
    random, tags = np.random.default_rng(0), {f"{n:02}.png": "sea" for n in range(20)}
    for name in tags:
        coarse = random.integers(0, 200, (6, 6, 3), np.uint8)
        Image.fromarray(coarse).resize((96, 96), Image.Resampling.BICUBIC).save(tmp_path / name)
    shutil.copy(tmp_path / "00.png", tmp_path / "same.png")
    Image.open(tmp_path / "01.png").resize((60, 60)).save(tmp_path / "small.jpg", quality=90)
    ImageEnhance.Brightness(Image.open(tmp_path / "02.png")).enhance(1.2).save(tmp_path / "lit.png")
    for name, grey in (("dark.png", 0), ("light.png", 255)):
        Image.new("L", (96, 96), grey).save(tmp_path / name)
    tags |= {"same.png": "SEA", "small.jpg": "Boat|sea|=1+1", "lit.png": "lake"}
    tags |= {"dark.png": "", "light.png": ""}
    pd.DataFrame(tags.items(), columns=["image", "tags"]).to_csv(tmp_path / "t.csv", index=False)
    vectors = [np.asarray(Image.open(tmp_path / n).convert("L").resize((6, 6))) for n in tags]
    np.save(tmp_path / "v.npy", np.reshape(vectors, (-1, 36)) - 100.0)

    given = ["--tags", tmp_path / "t.csv", "--embeddings", tmp_path / "v.npy"]
    assert "duplicates.csv: 2." in command("run", tmp_path, *given, "--out", tmp_path / "out")
    assert (tmp_path / "out/duplicates.csv").read_text().splitlines() == [
        "group,image,kind,extra_tags,missing_tags,split",
        "1,01.png,copy,,Boat|=1+1,",
        "1,small.jpg,copy,Boat|=1+1,,",
        "2,02.png,near copy,sea,lake,",
        "2,lit.png,near copy,lake,sea,",
        "3,00.png,identical,,,",
        "3,same.png,identical,,,",
    ]
