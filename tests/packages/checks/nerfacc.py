import nerfacc
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from nerfacc import cameras, csrc, grid
from nerfacc.data_specs import RayIntervals

from packages.compare import assert_all_near, assert_equal, assert_matches, assert_near, on_gpu
from packages.watch import Watch

watch = Watch(csrc)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("inclusive_sum", lambda x: x.cumsum(0)),
        ("exclusive_sum", lambda x: x.cumsum(0) - x),
        ("inclusive_prod", lambda x: x.cumprod(0)),
        ("exclusive_prod", lambda x: x.cumprod(0) / x),
    ],
)
def test_scans(name, reference):
    counts = torch.tensor([5, 0, 70, 1, 32])
    chunks = torch.stack([counts.cumsum(0) - counts, counts], -1).cuda()
    assert_matches(
        lambda x: getattr(nerfacc, name)(x, chunks),
        lambda x: torch.cat([reference(chunk) for chunk in x.split(counts.tolist())]),
        [0.8 + 0.4 * torch.rand(counts.sum())],
    )


def test_rays_against_boxes():
    corners = torch.rand(7, 3)
    inputs = [torch.rand(50, 3), F.normalize(torch.randn(50, 3)), torch.cat([corners, corners + 0.5], -1)]
    *distances, hits = grid.ray_aabb_intersect(*on_gpu(*inputs), miss_value=0)
    *expected, expected_hits = grid._ray_aabb_intersect(*(each.double() for each in inputs), miss_value=0)
    assert_equal(hits, expected_hits)
    assert_all_near(distances, expected)


def test_traversal_samples_the_occupied_cells():
    origins, directions, step = 0.1 + 0.8 * torch.rand(20, 3), F.normalize(torch.randn(20, 3)), 1 / 64
    occupied, box = torch.rand(1, 4, 4, 4) > 0.5, torch.tensor([[0.0, 0, 0, 1, 1, 1]])
    intervals, samples, _ = grid.traverse_grids(*on_gpu(origins, directions, occupied, box), step_size=step)

    middles = (torch.arange(128) + 0.5) * step
    cells = (4 * (origins[:, None] + middles[:, None] * directions[:, None])).floor().long()
    is_kept = ((cells >= 0) & (cells < 4)).all(-1) & occupied[0][cells.clamp(0, 3).unbind(-1)]
    rays, steps = is_kept.nonzero().T
    assert_equal(samples.ray_indices, rays)
    assert_near(samples.vals, middles[steps])
    assert_near(intervals.vals[intervals.is_left], middles[steps] - step / 2)
    assert_near(intervals.vals[intervals.is_right], middles[steps] + step / 2)


def increasing(*shape):
    return (0.5 + torch.rand(*shape)).cumsum(-1)


def test_searchsorted():
    keys, queries = increasing(6, 20), increasing(6, 25)
    left, right = nerfacc.searchsorted(RayIntervals(keys.cuda()), RayIntervals(queries.cuda()))
    expected = torch.searchsorted(keys, queries, right=True).clamp(max=19)
    assert_equal(right, expected)
    assert_equal(left, (expected - 1).clamp(min=0))


@pytest.mark.parametrize("stratified", [False, True])
def test_importance_sampling(stratified):
    edges, cdfs, count = increasing(200, 9), increasing(200, 9), 5

    def draw():
        """How far through its stratum each sample lies."""
        _, samples = nerfacc.importance_sampling(RayIntervals(edges.cuda()), cdfs.cuda(), count, stratified)
        levels = torch.tensor(np.array(list(map(np.interp, samples.vals.cpu(), edges, cdfs))))
        return (levels - cdfs[:, :1]) / (cdfs[:, -1:] - cdfs[:, :1]) * count - torch.arange(count)

    first, second = draw(), draw()
    assert_near(first, first[:, :1].expand_as(first) if stratified else torch.full_like(first, 0.5), torch.float32)
    if stratified:
        # Kolmogorov's bound for 200 uniform numbers, at a level of 0.1%.
        assert (first[:, 0].sort().values - torch.linspace(0, 1, 200)).abs().max() < 0.14
        assert (first != second).all()
        torch.manual_seed(0)
        assert_equal(draw(), first)


@pytest.mark.parametrize(("suffix", "terms"), [("", 8), ("_fisheye", 4)])
def test_undistortion(suffix, terms):
    points, lens = torch.rand(100, 2) - 0.5, torch.rand(terms) / 50
    distorted = getattr(cameras, f"_opencv_lens_distortion{suffix}")(points, lens)
    assert_near(getattr(cameras, f"opencv_lens_undistortion{suffix}")(*on_gpu(distorted, lens)), points)


def test_every_function_was_checked():
    watch.assert_complete()
