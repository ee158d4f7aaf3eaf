"""transformers' models before and after `compat enable --replace transformers`: random weights, bfloat16, batch 2."""

import functools
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from benchmarks.report import Result
from jitops import compat

Step = Callable[[], None]

RUNS = 5
UNITS = {"gpu": "ms", "wall": "ms", "memory": "MiB"}
# For each task, the least gain in some measures. The others must get no worse.
BARS = {
    "deformable_detr predict": {"gpu": 2.3},
    "deformable_detr train": {"gpu": 2.9, "memory": 2.4},
    "mask2former train": {"gpu": 1.5},
}


def _step(model: torch.nn.Module, images: torch.Tensor, outputs: tuple[str, ...], trains: bool) -> Step:
    """Forward, and in training backward. The models' own losses would spend most of the step matching on the CPU."""

    def step() -> None:
        model.train(trains)
        with torch.set_grad_enabled(trains), torch.autocast(images.device.type, torch.bfloat16):
            found = model(pixel_values=images)
        if trains:
            torch.stack([found[name].float().square().mean() for name in outputs]).sum().backward()
            model.zero_grad()

    return step


def deformable_detr(device: str, size: tuple[int, int]) -> dict[str, Step]:
    import transformers

    backbone = transformers.ResNetConfig(out_features=["stage2", "stage3", "stage4"])
    model = transformers.DeformableDetrForObjectDetection(transformers.DeformableDetrConfig(backbone_config=backbone))
    step = partial(_step, model.to(device), torch.randn(2, 3, *size, device=device), ("logits", "pred_boxes"))
    return {"deformable_detr predict": step(trains=False), "deformable_detr train": step(trains=True)}


def mask2former(device: str, size: tuple[int, int]) -> dict[str, Step]:
    import transformers

    model = transformers.Mask2FormerForUniversalSegmentation(transformers.Mask2FormerConfig()).to(device)
    images, outputs = torch.randn(2, 3, *size, device=device), ("class_queries_logits", "masks_queries_logits")
    return {"mask2former train": _step(model, images, outputs, trains=True)}


def measure(step: Step) -> dict[str, float]:
    """GPU time is the sum over kernels and copies, since these models leave the GPU waiting for Python."""

    def wall_time() -> float:
        start = time.perf_counter()
        step()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) * 1e3

    wall_time()
    torch.cuda.reset_peak_memory_stats()
    wall = statistics.median(wall_time() for _ in range(RUNS))
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        wall_time()
    events: Any = profile.events()
    busy = sum(event.device_time for event in events if event.device_type.name == "CUDA")
    return {"gpu": busy / 1e3, "wall": wall, "memory": torch.cuda.max_memory_allocated() / 2**20}


def before_and_after(model: str) -> list[dict[str, dict[str, float]]]:
    torch.manual_seed(0)
    steps = deformable_detr("cuda", (800, 1344)) if model == "deformable_detr" else mask2former("cuda", (1024, 1024))
    before = {task: measure(step) for task, step in steps.items()}
    compat.install("transformers", replace=True)
    return [before, {task: measure(step) for task, step in steps.items()}]


@functools.cache
def _in_new_process(model: str) -> Any:
    """Replacing cannot be undone."""
    command = [sys.executable, "-m", __name__, model]
    return json.loads(subprocess.check_output(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}))


def _row(task: str, kind: str, name: str) -> Result:
    before, after = (figures[task][kind] for figures in _in_new_process(task.split()[0]))
    bar = BARS[task].get(kind, 1)
    return Result(name, after, unit=UNITS[kind], peer="before --replace", theirs=before, least_ratio=bar)


MEASUREMENTS: dict[str, Callable[[str], Result]] = {
    f"model {task} {kind}": partial(_row, task, kind) for task in BARS for kind in UNITS
}

if __name__ == "__main__":
    print(json.dumps(before_and_after(sys.argv[1])))
