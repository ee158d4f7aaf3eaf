"""The host shims of torch, ATen and c10, checked against torch in Python."""

import cmath
import gc
import os
import re
from pathlib import Path

import pytest
import torch
from torch.nn import functional

FIXTURE = Path(__file__).parent / "fixtures" / "torch_shims"

pytestmark = pytest.mark.compiler


@pytest.fixture(scope="module")
def shims():
    from jitops.cpp_extension import load

    return load("torch_shims", [str(FIXTURE / f"{name}.cpp") for name in ("tensors", "numbers", "old_spellings")])


@pytest.fixture
def x():
    return torch.tensor([[1.0, -2.0, 3.0], [0.5, 4.0, -1.0]])


@pytest.fixture
def y():
    return torch.tensor([[2.0, -2.0, 1.0], [3.0, 1.5, 2.0]])


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, check_stride=True)
    assert [each.requires_grad for each in actual] == [each.requires_grad for each in expected]


BLOCK = torch.zeros(2, 3, 4, 5)
CHANNELS_LAST = BLOCK.contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize(
    ("tensor", "is_dense", "suggests_channels_last"),
    [
        (BLOCK, True, False),
        (BLOCK.transpose(0, 3), True, False),
        (BLOCK[1:, :, ::2], False, False),
        (CHANNELS_LAST, True, True),
        (CHANNELS_LAST[:, :2], False, True),
        (torch.zeros(2, 1, 1, 1), True, False),
        (torch.zeros(3).expand(2, 3), False, False),
        (torch.zeros(0, 2), True, False),
        (torch.tensor(1), True, False),
    ],
)
def test_shapes(shims, tensor, is_dense, suggests_channels_last):
    shape = (list(tensor.shape), list(tensor.stride()), tensor.numel(), tensor.dim(), tensor.storage_offset())
    assert shims.shape(tensor) == shape
    contiguous = (tensor.is_contiguous(), tensor.is_contiguous(memory_format=torch.channels_last))
    assert shims.arrangement(tensor) == (*contiguous, is_dense, suggests_channels_last)


@pytest.mark.parametrize(
    "name",
    [
        "uint8",
        "int8",
        "int16",
        "int32",
        "int64",
        "uint16",
        "uint64",
        "half",
        "float",
        "double",
        "bfloat16",
        "bool",
        "cfloat",
        "cdouble",
        "float8_e5m2",
    ],
)
def test_dtypes(shims, name):
    tensor = torch.empty(1, dtype=getattr(torch, name))
    facts = (tensor.dtype, tensor.element_size(), tensor.is_floating_point(), tensor.is_complex(), tensor.is_signed())
    assert shims.kind(tensor) == facts


def test_dimensions_wrap_and_are_checked(shims, x):
    assert shims.size(x, -1) == 3
    with pytest.raises(IndexError, match=re.escape("expected to be in range of [-2, 1], but got 2")):
        shims.size(x, 2)
    with pytest.raises(IndexError, match="tensor has no dimensions"):
        shims.size(x.sum(), 0)


def test_metadata_prints_as_in_torch(shims, x):
    assert shims.text(x) == "[2, 3] Float float cpu Strided CPUFloatType"


def test_sizes_follow_changes_in_place(shims, x):
    assert shims.sizes_after_changes(x) == [[2, 3], [4, 5], [1, 5, 4], [1, 5, 4]]
    assert x.shape == (1, 5, 4)


def test_undefined_tensor(shims):
    assert shims.undefined() == (None, False, 0, False, "UndefinedType")


def test_identity_and_aliasing(shims, x):
    assert [shims.aliases(x, other) for other in (x, x[1], x.clone())] == [(True, True), (False, True), (False, False)]


def test_pointers_are_checked(shims, x):
    assert shims.first_float(x[1]) == 0.5
    with pytest.raises(RuntimeError, match="expected scalar type Float but found Double"):
        shims.first_float(x.double())
    with pytest.raises(RuntimeError, match="doesn't have storage"):
        shims.first_float(x.to_sparse())


def test_items_convert_and_are_checked(shims):
    assert shims.item_int(torch.tensor(-2.75)) == -2
    assert shims.item_half(torch.tensor(0.1)) == torch.tensor(0.1).half().item()
    for value in (2**31, float("nan"), 1j):
        with pytest.raises(RuntimeError, match="cannot be converted to type int without overflow"):
            shims.item_int(torch.tensor(value))
    with pytest.raises(RuntimeError, match="2 elements"):
        shims.item_int(torch.zeros(2))


def test_accessors(shims, x):
    expected = x + torch.arange(3)
    shims.add_row_numbers(x.t())
    assert torch.equal(x, expected)
    assert shims.last_packed(x[:, :2]) == expected[1, 1]
    with pytest.raises(RuntimeError, match="expected 2 dims but tensor has 1"):
        shims.add_row_numbers(x[0])
    with pytest.raises(RuntimeError, match="packed_accessor64"):
        shims.last_packed(x[:1, :1].expand(2**16, 2**16))


def test_dispatch(shims):
    for dtype in (torch.uint8, torch.int16, torch.int64, torch.half, torch.bfloat16, torch.double):
        assert shims.total(torch.arange(6).to(dtype)) == 15
    assert [shims.dispatched_bytes(dtype) for dtype in (torch.float, torch.bool, torch.cdouble)] == [4, 1, 16]
    with pytest.raises(NotImplementedError, match="\"total\" not implemented for 'Bool'"):
        shims.total(torch.ones(2, dtype=torch.bool))


def test_threads_share_a_tensor(shims, x):
    assert shims.copy_on_threads(x) == 2 * 200 * 3


@pytest.mark.parametrize("transposed", [False, True])
def test_factories(shims, x, transposed):
    x = x.double().t() if transposed else x.double()
    expected = [
        *(torch.zeros(2, 3), torch.ones(2).double(), torch.full([2], 7).int(), torch.arange(5)),
        *(torch.arange(1, 0, -0.25), torch.eye(2).short(), torch.zeros_like(x), torch.ones_like(x).bool()),
        *(torch.full_like(x, 3), x.new_zeros(2), torch.tensor([4]), x.new_full([2], 1.5)),
        torch.empty(1, 2, 3, 4, dtype=torch.double, memory_format=torch.channels_last).zero_(),
        *(torch.zeros(2, requires_grad=True), torch.linspace(0, 1, 3, requires_grad=True)),
    ]
    assert_same(shims.factories(x), expected)


def test_factories_follow_the_default_dtype_and_not_the_default_device(shims, x):
    torch.set_default_dtype(torch.double)
    try:
        with torch.device("meta"):
            made = shims.factories(x)
    finally:
        torch.set_default_dtype(torch.float)
    assert (made[0].dtype, made[4].dtype) == (torch.double, torch.double)
    assert {each.device.type for each in made} == {"cpu"}


def test_a_tensors_dtype_can_be_reassigned(shims, x):
    assert [shims.widened(each).dtype for each in (x.half(), x.double())] == [torch.float, torch.double]


def test_literals(shims):
    expected = [torch.tensor(each) for each in ([[1, 2], [3, 4]], 2.5, [True, False])]
    expected += [torch.tensor([1, 2]).half(), torch.tensor([2**60]), torch.tensor([1, 2]).int()]
    assert_same(shims.literals(), expected)
    with pytest.raises(RuntimeError, match="Expected all sub-lists to have sizes: 3"):
        shims.ragged()


def test_from_blob_frees_after_the_last_view(shims):
    before = shims.deletions()
    row = shims.wrapped()[1]
    assert (row.tolist(), row.dtype, shims.deletions()) == ([1, 3, 5], torch.int, before)
    del row
    gc.collect()
    assert shims.deletions() == before + 1


def test_from_blob_shares_memory(shims, x):
    shims.rewrapped(x)[4] = 8
    assert x[1, 1] == 8


def test_generators(shims):
    expected = torch.rand(3, generator=torch.Generator().manual_seed(5))
    assert torch.equal(shims.seeded(torch.Generator().manual_seed(5)), expected)
    torch.manual_seed(5)
    assert torch.equal(shims.seeded(None), expected)


def test_conversions(shims, x):
    assert [each is x for each in shims.unchanged(x)] == [True] * 5
    transposed, whole, meta, copied, wide = shims.converted(x)
    assert_same([transposed, whole, copied, wide], [x.t().contiguous(), x.int(), x, x.double()])
    assert meta.is_meta
    assert copied.data_ptr() != x.data_ptr()


def test_arithmetic(shims, x, y):
    expected = [x + y, x - 1, 2 - x, 3 * x, 1 / y, x % 2, -x, x < y, x <= 1, (x > 0) & (y != 2), x != y, (x + y) * 2]
    assert_same(shims.arithmetic(x, y), expected)


def test_overloads(shims, x, y):
    expected = [
        *(*x.max(1, True), x.max(), x.maximum(y), x.sum(), x.sum(0), x.sum((0, 1), True, dtype=torch.double)),
        *(x.std(0), x + 2 * y, x.div(y, rounding_mode="floor"), x.clamp(max=1), 2**x, x.view(-1), x[:, 1:]),
        *(torch.cat([x, y], 1), x.relu(), x[1:], x @ y.t(), torch.fft.rfft(x), x.unique()),
    ]
    assert_same(shims.overloads(x, y), expected)


def test_output_arguments(shims, x):
    *results, returns_its_argument = shims.outputs(x)
    assert_same(results, [*x.sort(1, True), 2 + 3 * x @ x.t()])
    assert returns_its_argument


def test_indexing(shims, x):
    picks = torch.tensor([1, 0, 1])
    expected = [x[1], x[-1][0], x[1], x[..., 1::2], x[None, 0, picks], x[..., True], x[x > 0], x[:, picks]]
    assert_same(shims.indexed(x, picks), expected)


def test_assigning_to_a_temporary_copies_and_to_a_name_rebinds(shims, x):
    row = torch.tensor([5.0, 6.0, 7.0])
    assert shims.assign(x, row) is row
    assert x.tolist() == [[-1, 6, 7], [-1, 9, -1]]


def test_functional(shims):
    x, weight = torch.randn(1, 2, 4, 4), torch.randn(3, 2, 3, 3)
    expected = [
        *(functional.pad(x, (1, 2), value=3), functional.pad(x, (1, 1, 1, 0), "reflect"), x.softmax(1), x.relu()),
        *(functional.normalize(x), functional.interpolate(x, scale_factor=2, mode="bilinear")),
        *(functional.conv2d(x, weight, None, (1, 2), 1), functional.max_pool2d(x, 2), functional.unfold(x, (2, 3))),
        functional.grid_sample(x, x.permute(0, 2, 3, 1), padding_mode="border", align_corners=True),
    ]
    assert_same(shims.functional(x, weight), expected)


@pytest.mark.parametrize("number", [True, -(2**63), 1.5, 2 + 3j])
def test_values_cross_both_ways(shims, number):
    echoed = shims.echo(number, (4, 5), torch.device("cuda", 1), torch.bfloat16)
    assert echoed == (number, [4, 5], torch.device("cuda", 1), torch.bfloat16)
    assert type(echoed[0]) is type(number)


@pytest.mark.gpu
def test_tensors_land_on_the_right_device(shims, x):
    there = [torch.zeros(2), torch.ones(2), torch.zeros_like(x.t()), x, torch.tensor([1, 2]), x[0, :2]]
    moved = x.cuda()
    expected = [*(each.cuda() for each in there), moved[0].softmax(0), x, torch.eye(2)]
    assert_same(shims.on_gpu(moved), expected)


def test_guards_stop_autograd_while_they_live(shims, x):
    assert shims.tracked(x.requires_grad_()) == [True, False, False, False, True]


def test_gradients(shims, x):
    shims.doubled_gradient(x.requires_grad_())
    assert torch.equal(x.grad, 4 * x)


def test_deterministic_mode(shims):
    shims.nondeterministic()
    torch.use_deterministic_algorithms(True)
    try:
        with pytest.raises(RuntimeError, match="scatter does not have a deterministic implementation"):
            shims.nondeterministic()
    finally:
        torch.use_deterministic_algorithms(False)


def test_profiler_sees_ranges(shims):
    with torch.autograd.profiler.profile() as profile:
        shims.profiled()
    assert "my_range" in [event.name for event in profile.function_events]


@pytest.mark.parametrize(
    ("how", "error", "message"),
    [
        ("check", RuntimeError, "got [2, 3] and 1.5"),
        ("bare", RuntimeError, 'Expected how != "bare" to be true, but got false.'),
        ("index", IndexError, "no such place"),
        ("value", ValueError, "no such value"),
        ("type", TypeError, "no such type"),
        ("missing", NotImplementedError, "not yet"),
        ("assert", RuntimeError, "because 3"),
        ("operator", RuntimeError, "shapes cannot be multiplied (2x3 and 2x3)"),
        ("select", IndexError, "index 5 out of range"),
        ("dim", RuntimeError, "got 2-dimensional tensor for argument #1 'x' (while checking arguments for fail)"),
        ("same type", RuntimeError, "as tensor for argument #2 'wide'; but type CPUFloatType does not equal CPUDouble"),
    ],
)
def test_errors(shims, x, how, error, message):
    with pytest.raises(error, match=re.escape(message)) as raised:
        shims.fail(how, x)
    assert raised.type is error


def test_warnings(shims, x):
    with pytest.warns(UserWarning, match="take care 2"):
        shims.fail("warn", x)


def test_an_operators_error_can_be_caught_in_cpp(shims, x):
    assert "index 5 out of range" in shims.caught(x)


def test_old_dispatch_and_checks(shims, x):
    assert_same([shims.old_doubled(x), shims.old_doubled(x.half())], [2 * x, 2 * x.half()])
    with pytest.raises(RuntimeError, match="x must be contiguous"):
        shims.old_doubled(x.t())


def test_old_factories(shims, x):
    expected = [torch.zeros(4), torch.ones(2, 3).int(), torch.zeros(4).long(), x.double()]
    assert_same(shims.old_factories(x, [4]), [*expected, x.detach().requires_grad_(), x[:1]])


def test_zero_padding_is_not_taken_for_text(shims):
    x, weight = torch.randn(1, 2, 4, 4), torch.randn(3, 2, 3, 3)
    assert_same(shims.convolved(x, weight), [functional.conv2d(x, weight, padding=each) for each in (0, 0, "same")])


def test_old_names_of_int64(shims):
    assert shims.old_integers(torch.tensor([2**40, 2, 3])) == 2**40 + 5


def test_tensors_print(shims, x):
    assert shims.printed(x) == f"{x!r}\n[ CPUFloatType{{2,3}} ]"


def test_logs_go_to_stderr_and_failed_checks_raise(shims, capfd):
    shims.logged(2)
    assert re.fullmatch(r"\[.*old_spellings.cpp:\d+\] shown 2\n", capfd.readouterr().err)
    with pytest.raises(RuntimeError, match=re.escape("Check failed: number < 3 (4 vs. 3) too many")):
        shims.logged(4)


@pytest.mark.parametrize(
    ("flag", "variable", "level"), [(None, "", 1), (-1, "", -1), (2, "01", 2), (None, "info", 0), (None, "3", 3)]
)
def test_the_log_level_hides_less_severe_messages(shims, capfd, monkeypatch, flag, variable, level):
    monkeypatch.setenv("TORCH_CPP_LOG_LEVEL", variable)
    assert shims.logged_at(flag) == level
    assert re.findall(r"\] (\w+)", capfd.readouterr().err) == ["verbose", "info", "warning", "error"][level + 1 :]


@pytest.mark.parametrize(("a", "b"), [(1.5 - 2j, 0.25 + 3j), (-0.5 + 0.75j, -2 + 1j), (complex(-4, -0.0), 1j)])
def test_complex_numbers(shims, a, b):
    expected = [a + b, 1 - a, a * b, a / b, 2 / a, a * 3, a.conjugate(), cmath.exp(a), cmath.log(a), cmath.log(a, 2)]
    expected += [getattr(cmath, name)(a) for name in ["log10", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh"]]
    expected += [abs(a), cmath.phase(a), abs(a) ** 2, a**b, a**2]
    assert shims.complex_functions(a, b) == pytest.approx(expected, rel=1e-14)
    both = torch.tensor([a, b], dtype=torch.complex128)
    assert_same(shims.complex_scaled(both), both * a)


def test_division_rounds_down(shims):
    pairs = [(a, b) for a in (-7, -6, 0, 6, 7) for b in (-2, 2)]
    assert [shims.floor_divided(a, b) for a, b in pairs] == [a // b for a, b in pairs]


@pytest.mark.parametrize("size", [3, 8, 21])
def test_cpu_vectors_stop_at_the_end(shims, size):
    a, b = torch.arange(size) % 5 - 9.0, torch.arange(size) % 3 - 8.0
    expected = torch.where(a < b, b.abs(), a) * 2 + (-a).maximum(b) * (a != b)
    assert shims.mapped(a, b).tolist() == [*expected.tolist(), 0]
    assert shims.largest(a) == a.max()


def test_numpy_arrays(shims, x):
    table = x.numpy().T
    row = shims.as_row(table, 1)
    assert (row.tolist(), row.dtype, x[0, 0]) == ([[0, 4, -1]], "int32", -1)
    assert shims.as_row([[1, 2], [3, 4]], 0).tolist() == [[1, 3]]
    with pytest.raises(IndexError, match="index 2 is out of bounds for size 2"):
        shims.as_row(table, 2)
    table.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        shims.as_row(table, 0)


@pytest.mark.skipif(os.environ.get("CXX") == "ziglang", reason="libc++ lacks them")
def test_special_functions_need_no_header_of_their_own(shims):
    assert shims.legendre(2, 0.5) == -0.125


def test_flattening_and_back(shims, x, y):
    for tensors in ([x.t(), y[0], x[0, :0]], [x.relu().to_sparse(), y.to_sparse(1)]):
        torch.testing.assert_close(shims.doubled_as_one(tensors), [each * 2 for each in tensors], rtol=0, atol=0)


@pytest.mark.parametrize(("fine_grained", "group_bytes"), [(False, [32, 32, 4]), (True, [16, 32, 16, 4])])
def test_grouping_by_type_and_back(shims, fine_grained, group_bytes):
    tensors = [torch.rand(8).half(), torch.rand(8), torch.rand(8).half(), torch.rand(1)]
    sizes, restored = shims.grouped(tensors, 32, fine_grained)
    assert sizes == group_bytes
    assert_same(restored, tensors)
