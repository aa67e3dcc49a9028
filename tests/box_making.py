"""A small set of boxes in any format: 24 photos, each with a red, a green and a blue square."""

import json

import numpy as np
from colours import COLOURS
from PIL import Image

CLASSES = [*COLOURS, "unused"]
WIDTH, HEIGHT, SIDE = 120, 60, 30
PLANTED = "train/00.png", 2  # a green square that is called red


def photos():
    """Each name, picture and boxes. The last in `val` is the mirrored 03, and 01 has a tiny box."""
    for number in range(24):
        rng = np.random.default_rng(number)
        ground = Image.fromarray(rng.integers(256, size=(6, 12), dtype=np.uint8)).convert("RGB")
        pixels, boxes = np.array(ground.resize((WIDTH, HEIGHT))), []
        for place, label in enumerate(np.roll([0, 1, 2], number)):
            left, top = 5 + 40 * place, int(rng.integers(2, 28))
            patch = rng.normal(list(COLOURS.values())[label], 20, (SIDE, SIDE, 3))
            pixels[top : top + SIDE, left : left + SIDE] = patch.clip(0, 255)
            boxes.append((0 if (number, place) == (0, 1) else int(label), left, top, SIDE, SIDE))
        boxes += [(2, 0, 0, 6, 6)] * (number == 1)
        yield f"{'train' if number < 18 else 'val'}/{number:02}.png", pixels, boxes
        if number == 3:
            mirrored = [(label, WIDTH - left - SIDE, *rest) for label, left, *rest in boxes]
            copy = "val/99.png", pixels[:, ::-1], mirrored
    yield copy


def write_set(root, form, labels=None):
    """`labels` replaces some photos' boxes. None is a deleted box, or a dropped photo."""
    splits = {"train": [], "val": []}
    for number, (name, pixels, boxes) in enumerate(photos()):
        if (boxes := (labels or {}).get(name, boxes)) is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(root / name)
            split, file = name.split("/")
            numbered = {10 * number + n: box for n, box in enumerate(boxes, 1) if box}
            splits[split].append((number, file, numbered))
    for split, listed in splits.items():
        for name, text in FORMS[form](listed):
            (root / split / name).resolve().write_text(text)
    return root


def _yolo(listed):
    yield "../data.yaml", f"names: {json.dumps(CLASSES)}\n"
    for _, file, boxes in listed:
        lines = (
            f"{n} {(x + w / 2) / WIDTH:.6f} {(y + h / 2) / HEIGHT:.6f} {w / WIDTH} {h / HEIGHT}\n"
            for n, x, y, w, h in boxes.values()
        )
        yield file.replace("png", "txt"), "".join(lines)


def _coco(listed):
    images = [
        {"id": n, "file_name": file, "width": WIDTH, "height": HEIGHT} for n, file, _ in listed
    ]
    annotations = [
        {"id": key, "image_id": n, "category_id": label, "bbox": place}
        for n, _, boxes in listed
        for key, (label, *place) in boxes.items()
    ]
    categories = [{"id": n, "name": name} for n, name in enumerate(CLASSES)]
    data = {"images": images, "annotations": annotations, "categories": categories}
    yield "_annotations.coco.json", json.dumps(data)


def _objects(listed):
    def line(file, boxes):
        own = {"id": list(boxes), "bbox": [box[1:] for box in boxes.values()]}
        own["category"] = [CLASSES[box[0]] for box in boxes.values()]
        return json.dumps({"file_name": file, "objects": own}) + "\n"

    yield "metadata.jsonl", "".join(line(file, boxes) for _, file, boxes in listed)


def _corners(listed):
    rows = (
        f"{file},{CLASSES[label]},{x},{y},{x + w},{y + h}\n"
        for _, file, boxes in listed
        for label, x, y, w, h in boxes.values()
    )
    yield "_annotations.csv", "filename,class,xmin,ymin,xmax,ymax\n" + "".join(rows)


FORMS = {"yolo": _yolo, "coco": _coco, "objects": _objects, "corners": _corners}
