import shutil
from pathlib import Path

import colours

from tagvote.store.folder import OutputFolder
from tagvote.store.relocation import Move


def test_a_copied_project_uses_its_own_files(tmp_path, command):
    old, new = tmp_path / "old", tmp_path / "new"
    colours.write_collection(old, photos=24, suffix="bmp")
    (old / "marks.csv").write_text("image,tag,relevant\n0.bmp,green,0\n")
    options = ["--feature", "scd", "--method", "visual", "--judgements", old / "marks.csv"]
    command("run", old / "photos", "--tags", old / "tags.csv", *options, "--out", old / "out")
    shutil.copytree(old, new)
    folder = OutputFolder(new / "out")
    assert folder.results().photos["path"].iloc[0] == str(new / "photos/0.bmp")
    assert folder.results().source.path == str(new / "tags.csv")

    (new / "tags.csv").write_text((new / "tags.csv").read_text().replace("blue", "navy"))
    assert str(old) not in command("update", new / "out")
    assert "navy" in folder.results().tags["tag"].tolist()
    assert list(folder.history().judgements) == [str(new / "marks.csv")]

    (tmp_path / "alone").mkdir()
    (old / "out").rename(tmp_path / "alone/out")
    assert f"source is still {old / 'photos'}" in command("search", tmp_path / "alone/out", "red")


def test_an_output_folder_taken_out_of_the_photos_does_not_adopt_its_new_parent(tmp_path):
    photos = str(tmp_path / "photos")
    move = Move(f"{photos}/out", str(tmp_path / "desk/out"), [f"{photos}/a.jpg"])
    (tmp_path / "desk/out").mkdir(parents=True)
    assert move(photos) == photos
    Path(tmp_path / "desk/a.jpg").touch()
    assert move(photos) == str(tmp_path / "desk")
