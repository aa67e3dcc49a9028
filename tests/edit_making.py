"""Edits that are built directly, from a short notation."""

from tagvote.edits.edit_list import Action, Edit, Edits

from tagvote.collection.tags import normalize
from tagvote.store.folder import OutputFolder


def edit(text):
    """From `-old`, `+new`, `old>new` (a move) or `old=new` (a rename)."""
    if text[0] in "+-":
        return (
            Edit(Action.ADD, "", text[1:]) if text[0] == "+" else Edit(Action.REMOVE, text[1:], "")
        )
    return (
        Edit(Action.MOVE, *text.split(">"))
        if ">" in text
        else Edit(Action.RENAME, *text.split("="))
    )


def edits_of(out, by_image=(), /, **more):
    by_image = {image: list(map(edit, texts)) for image, texts in dict(by_image, **more).items()}
    return with_renames(OutputFolder(out).record(), by_image)


def with_renames(record, by_image):
    every = (edit for own in by_image.values() for edit in own)
    return Edits(record, by_image, {normalize(e.old): e for e in every if e.action == "rename"})
