"""A user's operator behaves like one of torch's own."""

import io
from importlib.util import find_spec

import pytest
import torch
import torch.nn.functional as F

import jitops
from examples.grid_sampler import grid_sampler

add = jitops.op(
    "add(a: T[N], b: T[N]) -> (c: T[N])",
    "c(n) = a(n) + b(n);",
    backward="grad_a(n) = grad_c(n); grad_b(n) = grad_c(n);",
)


def leaves(device, dtype=torch.float32, width=5):
    image = torch.randn(2, 3, 4, width, dtype=dtype, device=device)
    return image.requires_grad_(), (
        torch.rand(2, 3, width - 1, 2, dtype=dtype, device=device) * 2.4 - 1.2
    ).requires_grad_()


def both_passes(function, *tensors):
    output = function(*tensors)
    return output, torch.autograd.grad(output.square().sum(), tensors)


def test_the_example_passes_gradcheck(device):
    assert torch.autograd.gradcheck(grid_sampler, leaves(device, torch.float64), nondet_tol=1e-12)


def test_the_example_passes_opcheck(device):
    torch.library.opcheck(grid_sampler.torch_op, leaves(device))


@pytest.mark.compiler
def test_the_example_compiles_with_dynamic_shapes(device):
    backend = "inductor" if device == "cuda" else "aot_eager"
    compiled = torch.compile(
        lambda image, grid: grid_sampler(image, grid=grid), fullgraph=True, dynamic=True, backend=backend
    )
    for width in (5, 9):
        tensors = leaves(device, width=width)
        expected = both_passes(lambda *both: F.grid_sample(*both, align_corners=False), *tensors)
        torch.testing.assert_close(both_passes(compiled, *tensors), expected, rtol=1e-4, atol=1e-4)


def test_export(device):
    class Sample(torch.nn.Module):
        def forward(self, image, grid):
            return grid_sampler(image, grid)

    tensors, file = tuple(each.detach() for each in leaves(device)), io.BytesIO()
    torch.export.save(torch.export.export(Sample(), tensors), file)
    assert torch.equal(torch.export.load(file).module()(*tensors), grid_sampler(*tensors))


@pytest.mark.compiler
def test_an_edited_body_is_never_stale_under_compile(device):
    cell = {"jitops": jitops}
    exec("def model(x): return times(x) + 1", cell)
    model = torch.compile(cell["model"], fullgraph=True, backend="inductor" if device == "cuda" else "aot_eager")
    for forward, backward in [(2, 2), (3, 2), (3, 5), (2, 2)]:
        cell["times"] = jitops.op(
            "times(x: T[N]) -> (y: T[N])", f"y(n) = {forward} * x(n);", backward=f"grad_x(n) = {backward};"
        )
        x = torch.ones(1, device=device, requires_grad=True)
        model(x).backward()
        assert (model(x).item(), x.grad.item()) == (forward + 1, backward)


def test_autocast_reconciles_dtypes(device):
    narrow, wide = torch.ones(3, dtype=torch.bfloat16, device=device), torch.full((3,), 2**-10, device=device)
    with pytest.raises(TypeError, match="add: b must have the same dtype as a"):
        add(narrow, wide)
    with torch.autocast(device, torch.bfloat16):
        assert add(narrow, wide).tolist() == [1 + 2**-10] * 3
        add(narrow.requires_grad_(), wide).sum().backward()
    assert narrow.grad.tolist() == [1] * 3


def test_a_name_may_be_one_of_pythons_words(device):
    scale = jitops.op(
        "f(in: T[N], lambda: float = 2, Ellipsis: T[N]?) -> (out: T[N])",
        "out(n) = lambda * in(n);",
        backward="grad_in(n) = lambda * grad_out(n);",
    )
    x = torch.ones(2, device=device, requires_grad=True)
    output, (gradient,) = both_passes(scale, x)
    assert (output.tolist(), gradient.tolist()) == ([2, 2], [8, 8])
    assert scale(x, **{"lambda": 3}).tolist() == [3, 3]


@pytest.mark.compiler
def test_a_first_call_may_be_inside_compile(machine):
    machine.python("""
        import jitops
        twice = jitops.op("twice(x: T[N], w: T[N]) -> (y: T[N])", "y(n) = x(n) + w(n);", backward="grad_x(n) = 2;")
        import torch
        x = torch.ones(3, requires_grad=True)
        with torch.autocast("cpu"):
            y = torch.compile(lambda x: twice(x, x.detach().bfloat16()), fullgraph=True, backend="aot_eager")(x)
        y.sum().backward()
        assert y.tolist() == x.grad.tolist() == [2] * 3
    """)


@pytest.mark.compiler
def test_a_new_process_loads_an_exported_program(machine):
    define = """
        import jitops, torch
        twice = jitops.op("twice(x: T[N]) -> (y: T[N])", "y(n) = 2 * x(n);")
    """
    save = """
        class Twice(torch.nn.Module):
            def forward(self, x):
                return twice(x)
        torch.export.save(torch.export.export(Twice(), (torch.ones(2),)), "twice.pt2")
    """
    load = """
        print(torch.export.load("twice.pt2").module()(torch.ones(2)).tolist())
    """
    machine.python(define + save)
    assert machine.python(define + load).stdout == "[2.0, 2.0]\n"


def test_missing_derivatives_raise(device):
    x = torch.ones(3, device=device, requires_grad=True)
    same = jitops.op("same(x: T[N]) -> (y: T[N])", "y(n) = x(n);")
    with pytest.raises(NotImplementedError, match="same: this operator has no derivative"):
        same(x).sum().backward()
    with pytest.raises(NotImplementedError, match="same: forward-mode"):
        torch.func.jvp(same, (x,), (x,))
    (first,) = torch.autograd.grad(add(x, x).square().sum(), x, create_graph=True)
    with pytest.raises(NotImplementedError, match="add_backward: this operator has no derivative"):
        first.sum().backward()


@pytest.mark.gpu
@pytest.mark.usefixtures("deterministic")
def test_deterministic_mode_refuses_only_atomics():
    x = torch.ones(3, device="cuda", requires_grad=True)
    add(x, x).sum().backward()
    with pytest.raises(RuntimeError, match="grad_image does not have a deterministic implementation"):
        both_passes(grid_sampler, *leaves("cuda"))
    torch.use_deterministic_algorithms(True, warn_only=True)
    with pytest.warns(UserWarning, match="grad_image does not have a deterministic implementation"):
        both_passes(grid_sampler, *leaves("cuda"))


@pytest.mark.gpu
def test_first_call_inside_graph_capture():
    total = jitops.op("total(x: T[N]) -> (y: T[])", "y.add(x(n));", over="n: N")
    x, graph = torch.ones(3000, dtype=torch.float16, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = total(x)
    for value in (1, 2):
        x.fill_(value)
        graph.replay()
        assert y.item() == 3000 * value


@pytest.mark.gpu
@pytest.mark.skipif(not find_spec("cupy"), reason="no CuPy")
def test_cupy():
    import cupy

    assert add(cupy.arange(3.0), cupy.ones(3)).tolist() == [1, 2, 3]
