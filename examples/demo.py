"""Builds and checks an extension written for torch 1.0, then finds the coins in a photograph.

The extension, in legacy_extension, uses THC and AT_CHECK, which torch has removed. It is built as it is.

For the coins, or whatever else looks like one example, template matching at several sizes proposes thousands of
scored boxes, jitops' nms leaves one for each object, and its roi_align crops them all to one size.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageOps
from skimage import data, feature

from jitops import ops

EXAMPLES = Path(__file__).resolve().parent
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


def run_python(*arguments: str | Path, **variables: str) -> None:
    if status := subprocess.run([sys.executable, *arguments], env=os.environ | variables, check=False).returncode:
        sys.exit(status)


def show_extension() -> None:
    print("1. An extension written for torch 1.0, with THC and AT_CHECK, which today's torch cannot compile")
    with tempfile.TemporaryDirectory() as folder:
        # pip leaves files beside the sources that it builds, so it gets a copy.
        sources = shutil.copytree(EXAMPLES / "legacy_extension", Path(folder, "sources"))
        target = Path(folder, "installed")
        print("$ jitops install examples/legacy_extension", flush=True)
        start = time.perf_counter()
        run_python("-m", "jitops", "install", sources, "--target", target, "--no-deps", "--quiet")
        print(f"  Built unedited, with no CUDA toolkit, and installed in {time.perf_counter() - start:.1f} s.")

        emulate = [] if torch.cuda.is_available() else ["-m", "jitops", "emulate"]
        print(f"$ {'jitops emulate' if emulate else 'python'} examples/check_voxel_pool.py", flush=True)
        search_path = os.pathsep.join(filter(None, [str(target), os.environ.get("PYTHONPATH")]))
        run_python(*emulate, EXAMPLES / "check_voxel_pool.py", PYTHONPATH=search_path)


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


def show_search(image: Image.Image, example: Image.Image, options: argparse.Namespace) -> None:
    print("\n2. Built-in operators: nms and roi_align")
    os.environ.setdefault("JITOPS_LOG", "1")  # jitops then says what it compiles, and what comes from the cache
    has_gpu = torch.cuda.is_available()
    device = "cuda" if has_gpu else "cpu"
    print(
        f"Running on {torch.cuda.get_device_name()}."
        if has_gpu
        else "No GPU: running on the CPU, which compiles nothing."
    )

    boxes, scores = (tensor.to(device) for tensor in propose(image, example, options.min_score))
    pixels = torch.from_numpy(np.array(image)).permute(2, 0, 1)[None].float().contiguous().to(device)
    print(f"Template matching found {len(boxes)} candidates in {image.width} x {image.height} pixels.", flush=True)

    kept = boxes[timed("nms", lambda: ops.nms(boxes, scores, 0.1))]
    rois = torch.nn.functional.pad(kept, (1, 0))
    crops = timed("roi_align", lambda: ops.roi_align(pixels, rois, CROP, aligned=True))

    draw(image, boxes, kept, crops).save(options.output)
    print(f"Kept and cropped {len(kept)} of them: see {options.output}.")


def main() -> None:
    options = parse_options()
    image, example = load(options.photo, options.box)  # a mistake here should not wait for the build
    show_extension()
    show_search(image, example, options)


if __name__ == "__main__":
    main()
