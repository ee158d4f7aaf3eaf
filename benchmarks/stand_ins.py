"""What the stand-ins give a whole model, and what enabling them costs every Python."""

import functools
import json
import statistics
import subprocess
import sys
import tempfile
import venv
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import torchvision

from benchmarks.report import Result
from benchmarks.timing import wall_time
from jitops import compat
from jitops.compat import _environment, _table

# In a Python that has imported nothing else. A virtual environment's .pth files are read twice.
START = """
import site, sys, time
start = time.perf_counter()
for _ in range(2):
    site.addpackage(sys.argv[1], sys.argv[2], set())
print((time.perf_counter() - start) * 1e3)
"""


def start_up(name: str) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, symlinks=True)
        _environment.write(Path(folder, "enabled.pth"), dict.fromkeys(_table.STAND_INS, False))
        command = [f"{folder}/bin/python", "-I", "-c", START, folder, "enabled.pth"]
        elapsed = statistics.median(float(subprocess.check_output(command)) for _ in range(15))
    return Result(name, elapsed, unit="ms", most=2)


def mask_rcnn(task: str, name: str) -> Result:
    before, after = (times[task] / 1e3 for times in _times_in_new_process())
    return Result(name, after, unit="ms", peer="before --replace", theirs=before, least_ratio=1)


@functools.cache
def _times_in_new_process() -> Any:
    """Replacing cannot be undone, and other rows need the real torchvision."""
    return json.loads(subprocess.check_output([sys.executable, "-m", __name__]))


def time_before_and_after(device: str, size: tuple[int, int]) -> list[dict[str, float]]:
    """Two images. In a prediction 1,000 candidates from each reach the last NMS; in a crowded one, all 90,000."""
    torch.manual_seed(0)
    model = torchvision.models.detection.maskrcnn_resnet50_fpn(
        weights=None, weights_backbone=None, min_size=size[0], max_size=size[1]
    ).to(device)
    images = list(torch.rand(2, 3, *size, device=device))
    targets = [_target(size, device) for _ in images]
    # Every step leaves the same weights and statistics, so that both sides time one model.
    optimizer = torch.optim.SGD(model.parameters(), lr=0, momentum=0.9)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1

    def train() -> None:
        optimizer.zero_grad()
        torch.stack(list(model.train()(images, targets).values())).sum().backward()
        optimizer.step()

    @torch.no_grad()
    def predict(threshold: float) -> None:
        model.roi_heads.score_thresh = threshold
        if not all(len(found["boxes"]) for found in model.eval()(images)):
            raise AssertionError("Mask R-CNN detected nothing, and so skipped work")

    train()
    # Untrained, the model finds all classes about equally likely, so no fixed threshold would do.
    logits: list[torch.Tensor] = []
    with model.roi_heads.box_predictor.cls_score.register_forward_hook(lambda *call: logits.append(call[-1])):
        predict(0)
    typical = float(logits[0].softmax(1)[:, 1:].flatten().topk(1000 * len(images)).values[-1])
    tasks: dict[str, Callable[[], None]] = {
        "train": train,
        "predict": partial(predict, typical),
        "predict-crowded": partial(predict, 0),
    }

    def measure() -> dict[str, float]:
        return {task: wall_time(work, getattr(torch, device).synchronize) for task, work in tasks.items()}

    before = measure()
    compat.install("torchvision", replace=True)
    return [before, measure()]


def _target(size: tuple[int, int], device: str, objects: int = 8) -> dict[str, torch.Tensor]:
    corners = torch.rand(objects, 2, device=device) * size[0] / 2
    boxes = torch.cat([corners, corners + 8 + torch.rand_like(corners) * (size[0] / 2 - 8)], 1)
    masks = torch.ones(objects, *size, dtype=torch.uint8, device=device)
    return {"boxes": boxes, "labels": torch.randint(1, 91, (objects,), device=device), "masks": masks}


MEASUREMENTS: dict[str, Callable[[str], Result]] = {
    "cpu start-up with stand-ins enabled": start_up,
    **{f"model mask_rcnn {task}": partial(mask_rcnn, task) for task in ("predict", "predict-crowded", "train")},
}

if __name__ == "__main__":
    print(json.dumps(time_before_and_after("cuda", (800, 1216))))
