import neural_renderer
import pytest
import torch
from neural_renderer.cuda import create_texture_image, load_textures, rasterize
from torch.nn import functional

from packages import rasterizer
from packages.compare import FLOATS, assert_all_near, assert_equal, assert_near, on_gpu, with_gradients
from packages.watch import Watch

watch = Watch(create_texture_image, load_textures, rasterize)
each_dtype = pytest.mark.parametrize("dtype", FLOATS, ids=str)
SIZE, FAR, EPS = 24, 8.0, 2**-10
# Two that cut through each other, one behind them, and one that faces away.
FACES = torch.tensor(
    [
        [[-0.71, -0.63, 2.0], [0.66, -0.52, 3.0], [-0.09, 0.77, 2.5]],
        [[-0.58, 0.41, 3.1], [0.02, -0.81, 2.2], [0.73, 0.59, 1.9]],
        [[0.11, -0.18, 4.0], [0.83, -0.74, 4.5], [0.78, 0.26, 5.0]],
        [[-0.82, -0.31, 1.0], [-0.43, 0.68, 1.0], [0.14, 0.07, 1.0]],
    ]
)
NEAREST, WEIGHTS, DEPTH = rasterizer.rasterize(FACES.double(), SIZE, FAR)


def image_of(dtype, *channels, fill=0):
    return torch.full((1, SIZE, SIZE, *channels), fill, dtype=dtype, device="cuda")


def draw(dtype):
    """Returns the faces, and the maps of the nearest face, its weights, its depth and its inverse."""
    faces = FACES[None].to(dtype).cuda()
    maps = image_of(torch.int32, fill=-1), image_of(dtype, 3), image_of(dtype, fill=FAR), image_of(dtype, 3, 3)
    return faces, *rasterize.forward_face_index_map(faces, *maps, torch.zeros_like(faces), SIZE, 0.1, FAR, 1, 1, 1)


@each_dtype
def test_depth_and_its_gradient(dtype):
    faces, nearest, weights, depth, inverses = draw(dtype)
    assert_equal(nearest[0], NEAREST)
    assert_all_near([weights[0], depth[0]], [WEIGHTS, DEPTH])

    _, upstream, (expected,) = with_gradients(lambda x: rasterizer.rasterize(x, SIZE, FAR)[2], [FACES.to(dtype)])
    arguments = faces, depth, nearest, inverses, weights, upstream[None].cuda(), torch.zeros_like(faces), SIZE
    assert_near(rasterize.backward_depth_map(*arguments)[0], expected)


@each_dtype
def test_colours_and_their_gradient(dtype):
    def reference(cubes):
        in_perspective = WEIGHTS * DEPTH[..., None] / FACES[NEAREST, :, 2]
        return rasterizer.look_up(cubes[NEAREST], in_perspective, EPS) * (NEAREST >= 0)[..., None]

    cubes = torch.rand(4, 3, 3, 3, 3, dtype=dtype)
    expected, upstream, (gradient,) = with_gradients(reference, [cubes])
    faces, nearest, weights, depth, _ = draw(dtype)
    cubes, upstream = on_gpu(cubes[None], upstream[None])
    outputs = image_of(dtype, 3), image_of(torch.int32, 8), image_of(dtype, 8)
    colours, texels, shares = rasterize.forward_texture_sampling(
        faces, cubes, nearest, weights, depth, *outputs, SIZE, EPS
    )
    assert_near(colours[0], expected)
    assert_near(rasterize.backward_textures(nearest, shares, texels, upstream, torch.zeros_like(cubes), 4)[0], gradient)


@each_dtype
def test_gradient_at_edges(dtype):
    eps = 1 / 16  # It divides by distances plus this. Near zero, they would magnify float32's rounding.
    image, upstream = torch.rand(SIZE, SIZE, 4, dtype=dtype), torch.randn(SIZE, SIZE, 4, dtype=dtype)
    expected = rasterizer.edge_gradients(FACES.double(), NEAREST, image.double(), upstream.double(), eps)
    faces, nearest, *_ = draw(dtype)
    maps = on_gpu(*image[None].split(3, -1), *upstream[None].split(3, -1))
    actual = rasterize.backward_pixel_map(faces, nearest, *maps, torch.zeros_like(faces), SIZE, eps, 1, 1)
    assert_near(actual[0], expected)


def test_its_python_draws_silhouettes():
    silhouette = neural_renderer.rasterize_silhouettes(FACES[None].cuda(), SIZE, anti_aliasing=False)
    assert_equal(silhouette[0], NEAREST.flip(0) >= 0)


@each_dtype
@pytest.mark.parametrize(("wrapping", "mode"), [(0, "bilinear"), (2, "nearest")], ids=["repeat", "clamp"])
def test_textures_from_an_image(dtype, wrapping, mode):
    image, corners = torch.rand(9, 12, 3, dtype=dtype), torch.rand(4, 3, 2, dtype=dtype) * 2 - 0.5
    wanted = torch.tensor([1, 0, 1, 1], dtype=torch.int32)
    weights = functional.normalize(torch.cartesian_prod(*[torch.arange(3.0).double()] * 3), p=1)
    places = weights @ (corners.clamp(0, 1) if wrapping else corners % 1).double()
    samples = functional.grid_sample(image.double().permute(2, 0, 1)[None], 2 * places[None] - 1, mode, "border", True)
    expected = samples[0].permute(1, 2, 0) * wanted[:, None, None]

    tensors = on_gpu(image, corners, torch.zeros(4, 3, 3, 3, 3, dtype=dtype), wanted)
    actual = load_textures.load_textures(*tensors, wrapping, int(mode == "bilinear"))
    assert_near(actual.flatten(1, 3), expected, precision=torch.float32)  # in which it sums the weights


@each_dtype
def test_an_image_from_textures(dtype):
    """Each face gets the lower left half of a tile, and one more diagonal that repeats its edge."""
    cubes, pixels = torch.rand(4, 3, 3, 3, 3, dtype=dtype), rasterizer.pixel_grid(16, 16)
    corners = torch.tensor([[0, 0], [8, 0], [0, 8], [8, 8]])[:, None] + torch.tensor([[0, 0], [0, 7], [7, 7]])
    x, y = pixels.long().unbind(-1)
    tiles = y // 8 * 2 + x // 8
    weights = rasterizer.barycentric(pixels, corners.double()[tiles]) / (1 + EPS)
    expected = rasterizer.look_up(cubes.double()[tiles], weights, EPS)
    expected = expected.roll(1, 1).where((x % 8 == y % 8 + 1)[..., None], expected)

    tensors = on_gpu(corners.to(dtype), cubes, torch.zeros(16, 16, 3, dtype=dtype))
    assert_near(create_texture_image.create_texture_image(*tensors, EPS), expected)


def test_every_function_was_checked():
    watch.assert_complete()
