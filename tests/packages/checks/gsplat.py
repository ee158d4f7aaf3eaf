import math

import gsplat
import pytest
import torch
import torch.nn.functional as F
from gsplat import csrc
from gsplat.cuda import _torch_impl, _torch_impl_2dgs, _wrapper

from packages.compare import assert_all_near, assert_equal, assert_matches, assert_near, on_gpu
from packages.watch import Watch
from support import emulated

watch = Watch(csrc)
uses_cub = pytest.mark.skipif(emulated.is_emulated, reason="the emulator cannot run CUB's block primitives")
each_layout = pytest.mark.parametrize("packed", [False, pytest.param(True, marks=uses_cub)])
COUNT, CAMERAS, WIDTH, HEIGHT, TILE = 12, 2, 20, 12, 8
COLUMNS, ROWS = math.ceil(WIDTH / TILE), math.ceil(HEIGHT / TILE)
LENSES = torch.tensor([[18.0, 0, 10], [0, 17, 6], [0, 0, 1]]).repeat(CAMERAS, 1, 1)
PIXELS = torch.cartesian_prod(torch.arange(HEIGHT), torch.arange(WIDTH)).flip(1).double() + 0.5


def scene():
    """Means, rotations, scales and cameras. Every camera sees every Gaussian."""
    turns = torch.randn(CAMERAS, 3, 3) / 20
    views = torch.eye(4).repeat(CAMERAS, 1, 1)
    views[:, :3, :3], views[:, 2, 3] = torch.linalg.matrix_exp(turns - turns.mT), 3
    return [torch.rand(COUNT, 3) * 1.6 - 0.8, torch.randn(COUNT, 4), 0.15 + torch.rand(COUNT, 3) / 4, views]


def joined(tensors):
    return torch.cat([each.flatten() for each in tensors])


def covariances(rotations, scales):
    return _torch_impl._quat_scale_to_covar_preci(rotations, scales)[0]


def test_null():
    x = torch.randn(300)
    assert_equal(csrc.null(x.cuda()), x)


@pytest.mark.parametrize("which", [0, 1], ids=["covariance", "precision"])
def test_covariances(which):
    assert_matches(
        lambda *tensors: gsplat.quat_scale_to_covar_preci(*tensors)[which],
        lambda *tensors: _torch_impl._quat_scale_to_covar_preci(*tensors)[which],
        scene()[1:3],
    )


def test_spherical_harmonics():
    assert_matches(
        lambda *tensors: gsplat.spherical_harmonics(4, *tensors),
        lambda *tensors: _torch_impl._spherical_harmonics(4, *tensors),
        [torch.randn(COUNT, 3), torch.randn(COUNT, 25, 3)],
    )


def test_adam():
    before, is_visible = torch.rand(4, COUNT, 3), torch.arange(COUNT) % 3 > 0
    weights, gradient, mean, square = before.double()
    mean, square = mean.lerp(gradient, 0.1), square.lerp(gradient**2, 0.01)
    after = torch.stack([weights - 0.5 * mean / (square.sqrt() + 0.001), gradient, mean, square])
    actual = before.clone().cuda()
    csrc.adam(*actual, is_visible.cuda(), 0.5, 0.9, 0.99, 0.001)
    assert_near(actual, after.where(is_visible[:, None], before))


def test_relocation():
    """Copies that lie on each other keep the opacity, and its integral along a line through the centre."""
    opacities, scales, copies = 0.2 + torch.rand(COUNT) / 2, torch.rand(COUNT, 3), torch.arange(COUNT).int() % 4 + 1
    binomials = torch.tensor([[math.comb(n, k) for k in range(4)] for n in range(4)]).float()
    each = 1 - (1 - opacities.double()) ** (1 / copies)
    bell = (-(torch.linspace(-8, 8, 200)[:, None] ** 2)).exp()
    growth = (opacities * bell).sum(0) / (1 - (1 - each * bell) ** copies).sum(0)
    assert_all_near(csrc.relocation(*on_gpu(opacities, scales, copies, binomials), 4), [each, scales * growth[:, None]])


@pytest.mark.parametrize(("model", "name"), [("pinhole", "persp"), ("ortho", "ortho"), ("fisheye", "fisheye")])
def test_projection_from_the_camera(model, name):
    means, rotations, scales, _ = scene()
    reference = getattr(_torch_impl, f"_{name}_proj")
    assert_matches(
        lambda *tensors: joined(gsplat.proj(*tensors, LENSES[:1].cuda(), WIDTH, HEIGHT, model)),
        lambda *tensors: joined(reference(*tensors, LENSES[:1].double(), WIDTH, HEIGHT)),
        [means[None] + torch.tensor([0, 0, 3]), covariances(rotations, scales)[None]],
    )


def project(means, rotations, scales, views):
    """Radii, centres, depths and conics."""
    spreads, lenses = covariances(rotations, scales), LENSES.to(means.dtype)
    return _torch_impl._fully_fused_projection(means, spreads, views, lenses, WIDTH, HEIGHT)[:4]


def project_discs(means, rotations, scales, views):
    """Radii, centres, depths, transforms and normals."""
    scales = F.pad(scales[:, :2], (0, 1), value=1)
    lenses = LENSES.to(means.dtype)
    return _torch_impl_2dgs._fully_fused_projection_2dgs(means, rotations, scales, views, lenses, WIDTH, HEIGHT)


@each_layout
def test_projection(packed):
    def function(means, *others):
        found = gsplat.fully_fused_projection(means, None, *others, LENSES.cuda(), WIDTH, HEIGHT, packed=packed)
        return joined(found[-4:-1])

    assert_matches(function, lambda *tensors: joined(project(*tensors)[1:]), scene())


@each_layout
def test_projection_of_discs(packed):
    *inputs, views = scene()

    def function(*tensors):
        found = gsplat.fully_fused_projection_2dgs(*tensors, *on_gpu(views, LENSES), WIDTH, HEIGHT, packed=packed)
        return joined(found[-4:])

    assert_matches(function, lambda *tensors: joined(project_discs(*tensors, views.double())[1:]), inputs)


def test_unscented_projection():
    """With alpha 1, beta 0 and kappa 0, it takes the mean and covariance of six points."""
    means, rotations, scales, views = inputs = scene()
    axes = math.sqrt(3) * _torch_impl._quat_scale_to_matrix(rotations, scales).mT.double()
    points = F.pad(means[:, None] + torch.cat([axes, -axes], 1), (0, 1), value=1)
    seen = torch.einsum("cij,npj->cnpi", (LENSES @ views[:, :3]).double(), points)
    pixels = seen[..., :2] / seen[..., 2:]
    offsets = pixels - pixels.mean(2, keepdim=True)
    conics = (offsets.mT @ offsets / 6 + 0.3 * torch.eye(2)).inverse().flatten(2)[..., [0, 1, 3]]
    settings = _wrapper.UnscentedTransformParameters(1.0, 0.0, 0.0, 10.0)
    found = _wrapper.fully_fused_projection_with_ut(
        *on_gpu(*inputs[:3]), None, *on_gpu(views, LENSES), WIDTH, HEIGHT, ut_params=settings
    )
    assert_all_near(found[1:4], [pixels.mean(2), seen[..., 2].mean(2), conics])


@pytest.mark.parametrize("segmented", [False, True])
def test_tiles(segmented):
    radii, centres, depths, _ = project(*scene())
    found = gsplat.isect_tiles(*on_gpu(centres, radii, depths), TILE, COLUMNS, ROWS, segmented=segmented)
    expected = _torch_impl._isect_tiles(centres, radii, depths, TILE, COLUMNS, ROWS)
    for actual, each in zip(found, expected, strict=True):
        assert_equal(actual, each)
    offsets = _torch_impl._isect_offset_encode(expected[1], CAMERAS, COLUMNS, ROWS)
    assert_equal(gsplat.isect_offset_encode(found[1], CAMERAS, COLUMNS, ROWS), offsets)


def full_tiles():
    """The arguments that give each tile all of its camera's Gaussians, in their order."""
    ids = torch.arange(CAMERAS * COUNT).view(CAMERAS, 1, COUNT).expand(-1, ROWS * COLUMNS, -1)
    starts = COUNT * torch.arange(CAMERAS * ROWS * COLUMNS).view(CAMERAS, ROWS, COLUMNS)
    return WIDTH, HEIGHT, TILE, *on_gpu(starts.int(), ids.flatten().int())


def paints():
    """Colours, and opacities that are too low to end a ray."""
    return [torch.rand(CAMERAS, COUNT, 3), 0.1 + 0.4 * torch.rand(CAMERAS, COUNT)]


def alphas(squares, opacities):
    """`squares` has the squared distance in standard deviations, for each camera, pixel and Gaussian."""
    found = opacities[:, None] * (-squares / 2).exp()
    return found * (found >= 1 / 255)


def blend(squares, colours, opacities):
    """The colours and then the alpha of each pixel."""
    each = alphas(squares, opacities)
    weights = each * (1 - each).cumprod(-1) / (1 - each)
    return (weights @ F.pad(colours, (0, 1), value=1)).unflatten(1, (HEIGHT, WIDTH))


def assert_lists_the_hits(function, inputs, squares, opacities):
    found = function(0, COUNT, *on_gpu(torch.ones(CAMERAS, HEIGHT, WIDTH), *inputs, opacities), *full_tiles())
    assert_equal(torch.stack(found[::-1], -1), alphas(squares, opacities).nonzero())


def test_rasterization():
    def squares(centres, conics):
        x, y = (centres[:, None] - PIXELS[:, None]).unbind(-1)
        return (conics[:, None] * torch.stack([x * x, 2 * x * y, y * y], -1)).sum(-1)

    _, centres, _, conics = project(*scene())
    colours, opacities = paints()
    assert_matches(
        lambda *tensors: torch.cat(gsplat.rasterize_to_pixels(*tensors, *full_tiles()), -1),
        lambda *tensors: blend(squares(*tensors[:2]), *tensors[2:]),
        [centres, conics, colours, opacities],
    )
    assert_lists_the_hits(gsplat.rasterize_to_indices_in_range, [centres, conics], squares(centres, conics), opacities)


def test_rasterization_of_discs():
    def squares(centres, transforms):
        on_disc = torch.einsum("cnij,pj->cpni", transforms.double().inverse(), F.pad(PIXELS, (0, 1), value=1))
        on_screen = centres[:, None] - PIXELS[:, None]
        return (on_disc[..., :2] / on_disc[..., 2:]).square().sum(-1).minimum(2 * on_screen.square().sum(-1))

    def function(*tensors):
        unused = torch.zeros(CAMERAS, COUNT, 2, device="cuda")
        colours, alpha, normals, *_ = gsplat.rasterize_to_pixels_2dgs(*tensors, unused, *full_tiles())
        return torch.cat([colours, normals, alpha], -1)

    def reference(centres, transforms, colours, opacities, normals):
        return blend(squares(centres, transforms), torch.cat([colours, normals], -1), opacities)

    _, centres, _, transforms, normals = project_discs(*scene())
    colours, opacities = paints()
    shapes = [centres, transforms]
    assert_matches(function, reference, [*shapes, colours, opacities, normals])
    assert_lists_the_hits(gsplat.rasterize_to_indices_in_range_2dgs, shapes, squares(*shapes), opacities)


def test_rasterization_along_rays():
    *inputs, views = scene()
    to_world = views.double().inverse()
    rays = F.pad(PIXELS, (0, 1), value=1) @ (to_world[:, :3, :3] @ LENSES.double().inverse()).mT

    def function(*tensors):
        return torch.cat(_wrapper.rasterize_to_pixels_eval3d(*tensors, *on_gpu(views, LENSES), *full_tiles()), -1)

    def reference(means, rotations, scales, *paint):
        to_sphere = _torch_impl._quat_scale_to_matrix(rotations, scales).inverse()
        origins = torch.einsum("nij,cnj->cni", to_sphere, to_world[:, None, :3, 3] - means)
        directions = F.normalize(torch.einsum("nij,cpj->cpni", to_sphere, rays), dim=-1)
        return blend(torch.linalg.cross(directions, origins[:, None]).square().sum(-1), *paint)

    assert_matches(function, reference, [*inputs, *paints()])


def test_every_function_was_checked():
    if emulated.is_emulated:
        watch.exported = {name for name in watch.exported if "packed" not in name}
    watch.assert_complete()
