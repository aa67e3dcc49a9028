"""Which edits still hold, now that the source may have changed since the run."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from tagvote.collection.tags import normalize
from tagvote.edits.edit_list import Action, Edit, Edits
from tagvote.progress import listener


def still_valid(
    edits: Edits, images: Collection[str], pairs: Iterable[tuple[str, str]]
) -> dict[str, list[Edit]]:
    """The edits for a source that now lists these `images`, and these (image, spelling) `pairs`.

    A photo that is no longer the one that was judged gets only the renames, as does one that the
    run never saw. One whose file is there counts as the same: `check_edited_photos` sees to that.
    """
    record, renamed = edits.record, edits.renames
    unseen = set(images) - set(record["image"].tolist()) if renamed else set()
    now, then, files = defaultdict(set), defaultdict[str, set[str]](set), {}
    for image, spelling in pairs:
        if image in edits.by_image or image in unseen:
            now[image].add(normalize(spelling))
    chosen = record[record["image"].isin(list(edits.by_image))]
    for image, tag, path, digest in chosen[["image", "tag", "path", "digest"]].to_numpy():
        then[image] |= {tag} - {""}
        files[image] = path, digest

    def is_the_same(image: str) -> bool:
        path, digest = files[image]
        # Without pixels, its tags are all that tells a photo from another.
        return bool(digest and Path(path).is_file()) or now[image] == then[image]

    listed, valid, changed = set(images), {}, []
    for image, own in edits.by_image.items():
        personal = any(edit.action != Action.RENAME for edit in own)
        if image in listed and (not personal or is_the_same(image)):
            valid[image] = own
        else:
            changed += [image] * personal
            valid[image] = [renamed[tag] for tag in sorted(then[image] & now[image] & {*renamed})]
    for image in sorted(unseen):
        valid[image] = [renamed[tag] for tag in sorted(now[image] & {*renamed})]
    if changed:
        listener().notice(
            f"Left as they are, since they changed or went after the run: {len(changed):,} of the "
            f"photos with edits ({', '.join(changed[:10])}{', ...' * (len(changed) > 10)}). "
            "Run `tagvote update`, and look at them again."
        )
    return {image: own for image, own in valid.items() if own}
