import math
from functools import partial
from random import Random

import torch
import torchvision
from torch import Tensor

from benchmarks import mmcv_peers
from benchmarks.contest import Contest, Peer
from benchmarks.inputs import Arguments, between, corners, scattered
from jitops import ops


def clustered(count: int) -> tuple[Tensor, Tensor]:
    """Detector-like boxes (cx, cy, w, h), about ten per object, and each box's object."""
    objects = scattered(count // 10, 16, 256)
    owner = torch.randint(len(objects), (count,))
    boxes = objects[owner]
    centre = boxes[:, :2] + 0.1 * boxes[:, 2:] * torch.randn(count, 2)
    return torch.cat([centre, boxes[:, 2:] * (0.15 * torch.randn(count, 2)).exp()], 1), owner


def nms(count: int, iou_threshold: float = 0.5, **options: int) -> Arguments:
    return {
        "boxes": corners(clustered(count)[0]),
        "scores": torch.rand(count),
        "iou_threshold": iou_threshold,
    } | options


def batched_nms(count: int, classes: int = 80) -> Arguments:
    boxes, owner = clustered(count)
    return {"boxes": corners(boxes), "scores": torch.rand(count), "idxs": owner % classes, "iou_threshold": 0.5}


def detections(images: int, count: int, classes: int = 80) -> Arguments:
    """YOLO: `count` boxes from each image, labelled by image and class. Some classes are common, and most are rare."""
    parts = [clustered(count) for _ in range(images)]
    kinds = torch.multinomial(1 / torch.arange(1, classes + 1).expand(images, -1), count // 10, replacement=True)
    return {
        "boxes": corners(torch.cat([boxes for boxes, _ in parts])),
        "scores": torch.randperm(images * count) / (images * count),
        "idxs": torch.cat([image * classes + kinds[image, owner] for image, (_, owner) in enumerate(parts)]),
        "iou_threshold": 0.7,
        "images": images,
    }


def nms_rotated(count: int) -> Arguments:
    boxes, owner = clustered(count)
    angle = (torch.rand(count // 10)[owner] - 0.5) * math.pi + 0.1 * torch.randn(count)
    return {"boxes": torch.cat([boxes, angle[:, None]], 1), "scores": torch.rand(count), "iou_threshold": 0.1}


def boxes_in_a_row(count: int, step: float) -> Arguments:
    """In score order. A step of 0 makes them identical, 3 a chain of overlaps, and 10 disjoint."""
    left = torch.arange(count) * float(step)
    boxes = torch.stack([left, torch.zeros(count), left + 10, torch.full((count,), 10.0)], 1)
    return {"boxes": boxes, "scores": torch.linspace(1, 0, count), "iou_threshold": 0.5}


def rotated_in_a_row(count: int, step: float) -> Arguments:
    """The same, turned by a tenth of a radian. They need a step of 12 to be disjoint."""
    arguments = boxes_in_a_row(count, step)
    return arguments | {
        "boxes": torch.cat([arguments["boxes"][:, :2], torch.tensor([10, 10, 0.1]).repeat(count, 1)], 1)
    }


def _nms_on_cpu(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    return ops.nms_rotated(boxes.cpu(), scores.cpu(), iou_threshold).to(boxes.device)


def _ours_batched(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float, images: int = 1) -> Tensor:
    return ops.batched_nms(boxes, scores, idxs, iou_threshold)


def _torchvision_batched(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float, images: int = 1) -> Tensor:
    """A call for each image, as YOLO makes. One call for all would loop over the labels, which is far slower."""
    if images == 1:
        keep: Tensor = torchvision.ops.batched_nms(boxes, scores, idxs, iou_threshold)
        return keep
    parts = zip(boxes.chunk(images), scores.chunk(images), idxs.chunk(images), strict=True)
    kept = [torchvision.ops.batched_nms(*part, iou_threshold) for part in parts]
    return torch.cat([own + image * len(boxes) // images for image, own in enumerate(kept)])


def _labelled_by_class(arguments: Arguments) -> Arguments:
    """Within an image the labels can start at 0. Larger ones would cost torchvision's coordinates their precision."""
    labels = arguments["idxs"].view(arguments.get("images", 1), -1)
    return arguments | {"idxs": (labels - labels.amin(1, keepdim=True)).flatten()}


def _label_by_label(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float, images: int = 1) -> Tensor:
    """For few boxes torchvision moves the labels apart instead, which rounds the coordinates."""
    keep: Tensor = torchvision.ops.boxes._batched_nms_vanilla(boxes, scores, idxs, iou_threshold).sort().values
    return keep[scores[keep].argsort(descending=True, stable=True)]  # its own sort may reorder ties


def _ours_padded(boxes: Tensor, scores: Tensor, iou_threshold: float, max_output: int) -> Tensor:
    return ops.nms_padded(boxes, scores, iou_threshold, max_output)[0]


def _torchvision_padded(boxes: Tensor, scores: Tensor, iou_threshold: float, max_output: int) -> Tensor:
    keep = torchvision.ops.nms(boxes, scores, iou_threshold)[:max_output]
    return keep if len(keep) == max_output else torch.nn.functional.pad(keep, (0, max_output - len(keep)), value=-1)


_contest = partial(Contest, keeps_a_set=True, waits=True)

CONTESTS = {
    "nms": _contest(ops.nms, {"torchvision": Peer(torchvision.ops.nms)}),
    "nms_padded": _contest(_ours_padded, {"torchvision": Peer(_torchvision_padded)}),
    "batched_nms": _contest(
        _ours_batched,
        {"torchvision": Peer(_torchvision_batched, prepare=_labelled_by_class)},
        reference=_label_by_label,
    ),
    # mmcv's overlaps are inexact, so near the threshold it may keep another box.
    "nms_rotated": _contest(ops.nms_rotated, {mmcv_peers.NAME: Peer(mmcv_peers.nms_rotated)}, reference=_nms_on_cpu),
}

WORKLOADS = {
    "nms/1k": partial(nms, 1_000),
    "nms/5k": partial(nms, 5_000),
    "nms/20k": partial(nms, 20_000),
    "nms/100k": partial(nms, 100_000),
    "batched_nms/5k": partial(batched_nms, 5_000),
    "batched_nms/30k": partial(batched_nms, 30_000),
    "batched_nms/yolo": partial(detections, 32, 3000),
    "nms_rotated/2k": partial(nms_rotated, 2_000),
    "nms_rotated/20k": partial(nms_rotated, 20_000),
}

EDGES = {
    "nms/disjoint": partial(boxes_in_a_row, 20_000, 10),
    "nms/identical": partial(boxes_in_a_row, 20_000, 0),
    "nms/chain": partial(boxes_in_a_row, 20_000, 3),
    "nms/200k": partial(nms, 200_000),
    "batched_nms/1_class": partial(batched_nms, 30_000, 1),
    "batched_nms/3k_classes": partial(batched_nms, 30_000, 3_000),
    "nms_rotated/disjoint": partial(rotated_in_a_row, 5_000, 12),
    "nms_rotated/identical": partial(rotated_in_a_row, 5_000, 0),
    "nms_rotated/chain": partial(rotated_in_a_row, 5_000, 2),
}


def _proposals(random: Random) -> partial[Arguments]:
    """From a detector's last few boxes to all of an RPN's."""
    return partial(nms, count=between(random, 50, 30_000), iou_threshold=random.choice([0.3, 0.45, 0.5, 0.7]))


def _exported(random: Random) -> partial[Arguments]:
    """Detectors that need a result of one size."""
    return partial(
        nms,
        count=between(random, 500, 25_000),
        iou_threshold=random.choice([0.45, 0.7]),
        max_output=random.choice([100, 300, 1000]),
    )


def _one_image(random: Random) -> partial[Arguments]:
    """Labelled by the level of a pyramid, or by the classes of VOC, COCO or LVIS."""
    return partial(batched_nms, count=between(random, 200, 30_000), classes=random.choice([5, 20, 80, 80, 1203]))


def _many_images(random: Random) -> partial[Arguments]:
    """YOLO, from a strict threshold on scores to that of validation."""
    return partial(
        detections,
        images=random.choice([4, 8, 16, 32]),
        count=between(random, 100, 5_000),
        classes=random.choice([1, 20, 80]),
    )


def _oriented(random: Random) -> partial[Arguments]:
    """Lidar detectors keep a few hundred boxes, and aerial ones thousands."""
    return partial(nms_rotated, count=between(random, 100, 10_000))


SWEEP = {
    "nms/proposals": _proposals,
    "nms_padded/exported": _exported,
    "batched_nms/one_image": _one_image,
    "batched_nms/many_images": _many_images,
    "nms_rotated/oriented": _oriented,
}
