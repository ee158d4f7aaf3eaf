import torch

from jitops import ops
from support.cases import NAN, Case, may_add_atomically, preferring


def cases(given):
    grid = given.leaf(2, 3, 4, 2, scale=3, shift=-1.5)
    return {
        "grid_sample": Case(ops.grid_sample, given.maps, grid),
        "grid_sample options": Case(
            ops.grid_sample, given.packed_maps, grid, "bicubic", "border", True, channels_last=True
        ),
        "grid_sample nearest": Case(ops.grid_sample, given.maps, grid, "nearest", "reflection"),
    }


def exercise(device):
    grid = torch.rand(2, 9, 13, 2, device=device) * 3 - 1.5
    grid[0, 0, :3] = torch.tensor([[NAN, 1], [1e30, -1], [-1, float("-inf")]])
    for dtype, channels, layout, mode, padding in [
        (torch.float32, 3, torch.contiguous_format, "bilinear", "zeros"),
        (torch.float16, 24, torch.contiguous_format, "bicubic", "reflection"),
        (torch.float16, 24, torch.channels_last, "nearest", "border"),
    ]:
        input = torch.randn(2, channels, 5, 8, device=device).to(dtype, memory_format=layout)
        input.requires_grad_(may_add_atomically(device))
        output = ops.grid_sample(input, grid.requires_grad_(), mode, padding)
        output.backward(torch.ones_like(output))
    points = grid[0].detach().reshape(1, -1, 1, 2).repeat(4 if device == "cpu" else 200, 36, 1, 1)
    with preferring("grid_sample: list"):
        ops.grid_sample(torch.randn(len(points), 1, 5, 8, device=device), points)
    for candidate, channels in [("flat", 1), ("flat", 12), ("channels-last copy", 12)]:
        with preferring(f"grid_sample: {candidate}"):
            ops.grid_sample(torch.randn(2, channels, 5, 8, device=device), grid.detach())
    windows = torch.randn(320 if device == "cpu" else 20_000, 9, 9, 2, device=device)  # enough for two points a thread
    ops.grid_sample(torch.randn(len(windows), 1, 3, 5, device=device), windows)
    if torch.are_deterministic_algorithms_enabled():
        return
    with preferring("grid_sample backward: windows"):
        ops.grid_sample(torch.randn(2, 3, 15, 17, device=device, requires_grad=True), grid.detach()).sum().backward()
    # A gradient larger than the cache is gathered.
    images = 20 if device == "cpu" else torch.cuda.get_device_properties(0).L2_cache_size // 8000
    for layout in (torch.contiguous_format, torch.channels_last):
        input = torch.randn(images, 32, 7, 9, device=device).to(memory_format=layout).requires_grad_()
        ops.grid_sample(input, (grid[:1] ** 3).expand(images, -1, -1, -1)).sum().backward()
