"""The benchmark calls its peers itself, and one that did other work would make the ratios meaningless."""

import os
from functools import partial
from importlib.util import find_spec

import pytest
import torch

from benchmarks import publish, workers
from benchmarks.clouds import ellipsoids
from benchmarks.contest import Peer, all_contests
from benchmarks.inputs import on_device
from benchmarks.operators import (
    ball_query,
    box_iou_rotated,
    correlation,
    deform_conv2d,
    focal_loss,
    furthest_point_sample,
    grid_sample,
    grid_sample_3d,
    knn,
    ms_deform_attn,
    nms,
    position_sensitive,
    roi_align,
    roi_align_rotated,
    roi_pool,
)
from benchmarks.report import Failure, Result
from benchmarks.rows import GENERIC, Row, contest_of, usual_rows
from benchmarks.sweep import sweep_rows
from benchmarks.work import Trial

pytestmark = [pytest.mark.compiler, pytest.mark.skipif(find_spec("mmcv") is None, reason="no mmcv-lite")]

SMALL_WORKLOADS = {
    "ball_query/small": partial(ball_query.ball_query, ellipsoids, 2, 100, 10, 8, 0.3),
    "batched_nms/many_images": partial(nms.detections, 3, 200),
    "box_iou_rotated/all_pairs": partial(box_iou_rotated.box_iou_rotated, 20, 30),
    "box_iou_rotated/aligned": partial(box_iou_rotated.overlapping_pairs, 20, True),
    "correlation/small": partial(correlation.features, (1, 3, 2, 3), 1),
    "deform_conv2d/layer": partial(deform_conv2d.layer, 1, 4, 6, 5, 7, 2, 2, False),
    "deform_conv2d/alignment": partial(deform_conv2d.alignment, 2, 4, 9, 11, 4),
    "furthest_point_sample/small": partial(furthest_point_sample.furthest_point_sample, ellipsoids, 2, 64, 16),
    "grid_sample/border": partial(grid_sample.warp, 2, 3, 20, 30, padding_mode="border"),
    "grid_sample_3d/small": partial(grid_sample_3d.warp, 1, 2, (8, 9, 10)),
    "grid_sample_fixed_grid/lookup": partial(grid_sample.lookup, 1, 12, 16, 1),
    "knn/small": partial(knn.knn, ellipsoids, 2, 50, 4),
    "ms_deform_attn/odd": partial(ms_deform_attn.ms_deform_attn, 1, 3),
    "ms_deform_attn/power_of_two": partial(ms_deform_attn.ms_deform_attn, 1, 4),
    "multiscale_roi_align/small": partial(roi_align.multiscale_roi_align, 20, channels=2),
    "nms_padded/cut": partial(nms.nms, 200, max_output=5),
    "nms_padded/padded": partial(nms.nms, 200, max_output=300),
    "nms_rotated/small": partial(nms.nms_rotated, 150),
    "ps_roi_align/small": partial(position_sensitive.score_maps, 2, 2, 10, 3),
    "ps_roi_pool/small": partial(position_sensitive.score_maps, 2, 2, 10, 3),
    "roi_align_rotated/small": partial(roi_align_rotated.roi_align_rotated, 3, 3, 5, 2, 2, 400),
    "roi_pool/small": partial(roi_pool.roi_pool, 2, 3, 10, 3),
    "sigmoid_focal_loss/small": partial(focal_loss.logits, 300, 3),
}
SMALL_ROWS = [
    Row(name, make, kind, dtype, peer=peer)
    for name, make in SMALL_WORKLOADS.items()
    for peer in contest_of(name).peers
    if not contest_of(name).peers[peer].is_slow_to_start
    for kind in contest_of(name).passes
    for dtype in (["float32", "float16"] if contest_of(name).features else ["float32"])
]
# The peers that only `make benchmark` installs.
MODULES = {"deformops": "deformops", "torch-fps": "torch_fps"}


def trial_of(row, device):
    return Trial(row, on_device(row.make, device))


@pytest.mark.parametrize("row", SMALL_ROWS, ids=lambda row: f"{row.name} {row.peer}")
def test_peer_agrees(device, row):
    if row.peer in MODULES and (device == "cpu" or find_spec(MODULES[row.peer]) is None):
        pytest.skip(f"needs a GPU and {row.peer}")
    trial, peer = trial_of(row, device), row.contest.peers[row.peer]
    if not peer.serves(trial.arguments):
        pytest.skip(f"{row.peer} does not take these arguments")
    ours, theirs = trial.ours(), trial.theirs(peer)
    trial.check_ours(ours)
    trial.check_theirs(theirs)
    assert [each.shape for each in theirs()] == [each.shape for each in ours()]


@pytest.mark.parametrize("name", ["roi_pool/small", "ball_query/small", "batched_nms/many_images"])
def test_a_wrong_result_is_noticed(name):
    trial = trial_of(Row(name, SMALL_WORKLOADS[name], "forward"), "cpu")
    wrong = trial.theirs(Peer(lambda **arguments: 2 * trial.contest.ours(**arguments)))
    for check in (trial.check_ours, trial.check_theirs):
        with pytest.raises(AssertionError, match="differs"):
            check(wrong)


def test_every_row_names_a_peer_that_runs():
    assert [row.name for row in usual_rows() if row.peer not in (row.contest.peers or [GENERIC])] == []


def test_the_sweep_covers_every_operator_and_follows_its_seed():
    def shapes(seed):
        return [(row.name, row.shape) for row in sweep_rows(seed)]

    assert {row.workload.split("/")[0] for row in sweep_rows()} == set(all_contests())
    assert len(set(shapes(0))) >= 200
    assert shapes(0) == shapes(0) != shapes(1)


def test_a_row_that_kills_its_process_does_not_end_the_run():
    rows = [Row("nms/fatal", partial(os._exit, 1), "wall"), Row("nms/wrong", partial(torch.empty, -1), "wall")]
    first, second = workers.measure_each(rows, slow_peers=False, candidates=False)
    assert isinstance(first, Failure)
    assert "BrokenProcessPool" in first.error
    assert "negative dimension" in second.error


def test_publishing_some_rows_keeps_the_others(tmp_path):
    def result(name, ours, **others):
        return Result(f"{name} float32 contiguous wall", ours, peer="a", theirs=40, least_ratio=2, other_peers=others)

    publish.publish([result("nms/1k", 10), result("knn/few", 20), result("edge nms/1k", 5)], tmp_path)
    publish.publish([result("nms/5k", 4, b=8, c=50), result("nms/1k", 32)], tmp_path)
    tables = publish.read_tables((tmp_path / "performance-tables.md").read_text())
    rows = list(tables[publish.OPERATORS].values())
    assert [(cells.name, cells.ratio, cells.bar) for cells in rows] == [
        ("nms/1k wall", "1.25", "2, **short**"),
        ("nms/5k wall", "10.00", "2"),
        ("knn/few wall", "2.00", "2"),
    ]
    assert tables[publish.EDGES]["nms/1k wall"].ratio == "8.00"
    assert publish.dot_of(rows[1]).ratio == 2
    assert "nms (a, b)" in (tmp_path / "speedups.svg").read_text()
