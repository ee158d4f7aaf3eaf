"""Finds everything in a photograph that looks like one example, with jitops' nms and roi_align.

Template matching at several sizes proposes thousands of scored boxes, nms leaves one for each object,
and roi_align crops them all to one size.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageOps
from skimage import data, feature

from jitops import ops

# Greek coins from Pompeii, photographed by the Brooklyn Museum; and the box around one of them.
COINS, ONE_COIN = data.coins, (72, 168, 132, 226)
SIZES = (0.7, 0.8, 0.9, 1.0, 1.12, 1.25, 1.4)
CROP = 28
LARGEST_SIDE = 800
MOST_CANDIDATES = 100_000


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path, help="default: a photograph of coins from scikit-image")
    parser.add_argument(
        "--box",
        type=int,
        nargs=4,
        metavar=("X1", "Y1", "X2", "Y2"),
        help="the example to look for (default: the middle)",
    )
    parser.add_argument("--min-score", type=float, default=0.55, help="the least correlation, up to 1, of a candidate")
    parser.add_argument("--output", type=Path, default=Path("demo.png"))
    return parser.parse_args()


def load(photo: Path | None, box: list[int] | None) -> tuple[Image.Image, Image.Image]:
    """The photograph, at a size that matching can afford, and the example cut from it."""
    try:
        image = (ImageOps.exif_transpose(Image.open(photo)) if photo else Image.fromarray(COINS())).convert("RGB")
    except OSError as error:
        sys.exit(f"Cannot read the photograph: {error}")
    x, y, reach = image.width // 2, image.height // 2, min(image.size) // 12
    left, top, right, bottom = box or ((x - reach, y - reach, x + reach, y + reach) if photo else ONE_COIN)
    shrink = min(1, LARGEST_SIDE / max(image.size))
    inside = left >= 0 and top >= 0 and right <= image.width and bottom <= image.height
    if not inside or min(right - left, bottom - top) * shrink < 4:
        sys.exit(f"--box must lie inside the {image.width} x {image.height} photograph, and not be tiny.")
    return scaled(image, shrink), scaled(image.crop((left, top, right, bottom)), shrink)


def scaled(image: Image.Image, factor: float) -> Image.Image:
    return image.resize((max(1, round(image.width * factor)), max(1, round(image.height * factor))))


def propose(image: Image.Image, example: Image.Image, min_score: float) -> tuple[torch.Tensor, torch.Tensor]:
    """A box and a score for every position and size at which the example fits well."""
    grey = np.asarray(image.convert("F"), dtype="float64")
    boxes, scores = [], []
    for template in (scaled(example.convert("F"), size) for size in SIZES):
        if template.width > image.width or template.height > image.height:
            continue
        correlation = torch.from_numpy(feature.match_template(grey, np.asarray(template, dtype="float64")))
        corner = (correlation >= min_score).nonzero().flip(1)
        boxes.append(torch.cat([corner, corner + torch.tensor(template.size)], 1))
        scores.append(correlation[correlation >= min_score])
    best = torch.cat(scores).argsort(descending=True)[:MOST_CANDIDATES].sort().values
    return torch.cat(boxes)[best].float(), torch.cat(scores)[best].float()


def timed(name: str, work: Callable[[], torch.Tensor]) -> torch.Tensor:
    times = []
    for _ in range(11):
        start = time.perf_counter()
        result = work()
        if result.is_cuda:
            torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1e3)
    print(f"  {name}: first call {times[0]:.2f} ms, then {statistics.median(times[1:]):.3f} ms", flush=True)
    return result


def draw(image: Image.Image, candidates: torch.Tensor, kept: torch.Tensor, crops: torch.Tensor) -> Image.Image:
    """The candidates and the boxes kept, side by side, above the best crops."""
    cell = 2 * CROP + 8
    columns = max(1, 2 * image.width // cell)
    crops = crops[: 4 * columns]
    picture = Image.new("RGB", (2 * image.width, image.height + cell * -(-len(crops) // columns)), "white")
    for side, (boxes, colour, width) in enumerate([(candidates, (255, 150, 0, 3), 1), (kept, (0, 255, 80, 255), 2)]):
        panel = image.copy()
        pen = ImageDraw.Draw(panel, "RGBA")
        for box in boxes.tolist():
            pen.rectangle(box, outline=colour, width=width)
        picture.paste(panel, (side * image.width, 0))
    for number, crop in enumerate(crops.permute(0, 2, 3, 1).round().byte().cpu().numpy()):
        row, column = divmod(number, columns)
        picture.paste(scaled(Image.fromarray(crop), 2), (column * cell + 4, image.height + row * cell + 4))
    return picture


def show_prebuild() -> None:
    print(
        "\nKernels can be compiled without a GPU, for a machine that has one:\n$ jitops prebuild --arch 9.0", flush=True
    )
    command = [sys.executable, "-m", "jitops", "prebuild", "--arch", "9.0"]
    subprocess.run(command, check=True, env=os.environ | {"JITOPS_LOG": "0"})


def main() -> None:
    options = parse_options()
    os.environ.setdefault("JITOPS_LOG", "1")  # jitops then says what it compiles, and what comes from the cache
    has_gpu = torch.cuda.is_available()
    device = "cuda" if has_gpu else "cpu"
    print(
        f"Running on {torch.cuda.get_device_name()}."
        if has_gpu
        else "No GPU: running on the CPU, which compiles nothing."
    )

    image, example = load(options.photo, options.box)
    boxes, scores = (tensor.to(device) for tensor in propose(image, example, options.min_score))
    pixels = torch.from_numpy(np.array(image)).permute(2, 0, 1)[None].float().contiguous().to(device)
    print(f"Template matching found {len(boxes)} candidates in {image.width} x {image.height} pixels.", flush=True)

    kept = boxes[timed("nms", lambda: ops.nms(boxes, scores, 0.1))]
    rois = torch.nn.functional.pad(kept, (1, 0))
    crops = timed("roi_align", lambda: ops.roi_align(pixels, rois, CROP, aligned=True))

    draw(image, boxes, kept, crops).save(options.output)
    print(f"Kept and cropped {len(kept)} of them: see {options.output}.")
    if not has_gpu:
        show_prebuild()


if __name__ == "__main__":
    main()
