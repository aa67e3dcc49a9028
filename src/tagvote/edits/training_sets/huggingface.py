"""The tables of metadata of a Hugging Face image folder, edited."""

import shutil
from pathlib import Path

from tagvote.collection.source import Source
from tagvote.edits import boxes, cleaned_table
from tagvote.edits.edit_list import Edits
from tagvote.edits.new_folder import new_folder, require_outside, within
from tagvote.edits.table_files import WRITERS
from tagvote.readers.huggingface import metadata_files, prefix_of, read_tables


def fits_in_a_file(source: Source, suffix: str) -> bool:
    return suffix in WRITERS and len(metadata_files(source)) == 1


def write(out: Path, edits: Edits) -> str:
    source, tables = edits.source, read_tables(edits.source)
    by_image, review = cleaned_table.plan(edits, tables)

    def rewrite(name: str, target: Path) -> None:
        prefix = prefix_of(name)
        own = {i.removeprefix(prefix): e for i, e in by_image.items() if i.startswith(prefix)}
        cleaned_table.rewrite(target, tables[prefix], own, edits)

    if out.suffix.lower() in WRITERS:
        listed = boxes.list_beside(out, review)
        rewrite(metadata_files(source)[0], out)
        said = f"Wrote {out}. Your originals are unchanged. {boxes.write_list(listed, review)}"
        return said.strip()
    require_outside(out, edits.source)
    with new_folder(out) as folder:
        for name in metadata_files(source):
            if prefix_of(name) in tables:
                rewrite(name, within(folder, name))
            else:
                shutil.copyfile(Path(str(source.path), name), within(folder, name))
        said = boxes.write_list(folder / boxes.IN_A_FOLDER, review, out / boxes.IN_A_FOLDER)
    return (
        f"Wrote the metadata into {out}. To use it, copy it over that in {source.path}. {said}"
    ).strip()
