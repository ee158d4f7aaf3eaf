"""The look-alike of pybind11."""

import contextlib
import gc
import importlib
import importlib.util
import re
import sys
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest
import torch

from jitops.cpp_extension import load, load_inline
from support import emulated

pytestmark = pytest.mark.compiler


@pytest.fixture(scope="module")
def module():
    return load("bindings", [str(Path(__file__).parent / "fixtures" / "bindings.cpp")])


@pytest.mark.parametrize("name", ["int8", "uint8", "int32", "uint32", "int64", "uint64"])
def test_integers_must_fit(module, name):
    limits, function = np.iinfo(name), getattr(module, name)
    assert [function(each) for each in (limits.min, limits.max, True, np.int16(5))] == [limits.min, limits.max, 1, 5]
    for wrong in (limits.min - 1, limits.max + 1, 10**30):
        with pytest.raises(TypeError, match=f"arg0 must be {name}, got the int {wrong}"):
            function(wrong)


CONVERSIONS = [
    ("int32", torch.tensor(3), 3),
    ("float32", 2, 2.0),
    ("float32", np.float16(0.5), 0.5),
    ("float32", torch.tensor([1.5]), 1.5),
    ("float32", 0.1, float(np.float32(0.1))),
    ("bool", np.True_, True),
    ("bool", 0, False),
    ("bool", None, False),
    ("char", "a", "a"),
    ("str", "é\0框", "é\0框"),
    ("str", b"raw", "raw"),
    ("str", bytearray(b"raw"), "raw"),
    ("text", None, None),
    ("text", "plain", "plain"),
    ("complex", 2, 2 + 0j),
    ("complex", 1 - 2j, 1 - 2j),
    ("optional", None, None),
    ("optional", 4, 4),
    ("list", ((1, 2), [], range(1), np.arange(2)), [[1, 2], [], [0], [0, 1]]),
    ("flags", [True, False], [True, False]),
    ("pair", [1, "a"], (1, "a")),
    ("array", (1, 2), [1.0, 2.0]),
    ("dict", {"b": [1], "a": ()}, {"a": [], "b": [1.0]}),
    ("dtype", torch.bfloat16, torch.bfloat16),
    ("device", torch.device("cuda", 1), torch.device("cuda", 1)),
    ("sizes", torch.Size([2, 3]), [2, 3]),
    ("scalar", 3, 3.0),
]


def test_conversions(module):
    for name, given, expected in CONVERSIONS:
        assert repr(getattr(module, name)(given)) == repr(expected), (name, given)


def test_what_does_not_convert(module):
    for name, wrong in [
        *(("int32", each) for each in (1.0, "1", None, [1])),
        *(("float32", each) for each in ("1", None, 1j, 10**400)),
        *(("bool", each) for each in ("yes", [], torch.ones(2))),
        *(("str", each) for each in (None, 1, "\ud800")),
        *(("list", each) for each in ("ab", [1], [[1.5]], None, {0: [1]})),
        *(("pair", each) for each in ((1,), (1, "a", 2))),
        *(("tensor", each) for each in (None, 1, np.ones(1))),
        ("array", (1, 2, 3)),
        ("dict", {1: []}),
        ("dtype", "float32"),
        ("device", "cpu"),
    ]:
        with pytest.raises(TypeError, match=rf"{name}\(\): incompatible function arguments"):
            getattr(module, name)(wrong)
    with pytest.raises(ValueError, match="Expected a character"):
        module.char("ab")


def test_tensors_and_objects_keep_their_identity(module):
    for tensor in (torch.nn.Parameter(torch.ones(1)), torch.eye(2).to_sparse(), torch.empty(2, device="meta")):
        assert module.tensor(tensor) is module.object(tensor) is tensor
        assert [*map(id, module.tensors((None, tensor)))] == [id(None), id(tensor)]
    assert module.undefined() == (None, 1)


def test_keywords_and_defaults(module):
    assert module.named(1) == (1, 2.0, "three", False)
    assert module.named(d=True, c="c", a=5) == (5, 2.0, "c", True)
    for arguments, keywords, problem in [
        ((), {"b": 1}, "a is missing"),
        ((1,), {"a": 1}, "a is given twice"),
        ((1,), {"e": 1}, "no argument is named e"),
        ((1, 2, "c", True), {}, "it takes 3 arguments by position, got 4"),
        ((1, "b"), {}, "b must be float, got str"),
    ]:
        with pytest.raises(TypeError, match=problem):
            module.named(*arguments, **keywords)


def test_an_overload_that_needs_no_conversion_goes_first(module):
    assert [repr(module.twice(each)) for each in (2, 2.0, 2**40, torch.tensor(1.5))] == [
        *("4", "4.0", repr(2.0**41), "tensor(3.)")
    ]
    assert [module.kind(each) for each in (1, torch.tensor(1.5), None)] == ["int", "tensor", "bool"]
    # Until NumPy 2.3 its bool could be an index, which pybind11 too takes for an int.
    assert module.kind(np.True_) == ("int" if hasattr(np.True_, "__index__") else "bool")
    with pytest.raises(TypeError, match=r"(?s)twice\(arg0: float\).*twice\(arg0: int32\).*twice\(arg0: Tensor\)"):
        module.twice("a")


def test_names_and_docs(module):
    assert (module.__doc__, module.version, module.inner.__doc__) == ("The module.", 3, "A part.")
    assert (module.named.__name__, module.named.__module__) == ("named", module.__name__)
    assert module.named.__doc__ == (
        "named(a: int32, b: float = 2, c: str = 'three', *, d: bool = False)"
        " -> tuple[int32,float,str,bool]\n\nIts text.\n"
    )


def test_a_second_import_has_submodules_of_its_own(module):
    assert importlib.import_module(f"{module.__name__}.inner") is module.inner
    assert [module.inner.count(), module.inner.count()] == [1, 2]
    spec = importlib.util.spec_from_file_location(module.__name__, module.__file__)
    with pytest.MonkeyPatch.context() as patch:
        patch.delitem(sys.modules, module.__name__)
        assert importlib.util.module_from_spec(spec).inner.count() == 1


def test_python_objects(module):
    result = module.describe({"a": 9, "b": "x"}, lambda key, *, value: f"{key}={value}")
    assert result == ({"seen": ["a=9", "b=x"], "root": 3.0}, 2, True, None)
    with pytest.raises(RuntimeError, match="Unable to cast Python instance of type str"):
        module.call(lambda: "a")


@pytest.mark.parametrize(
    ("error", "names"),
    [
        (MemoryError, "bad_alloc"),
        (IndexError, "out_of_range index_error check_index"),
        (OverflowError, "overflow_error"),
        (ValueError, "invalid_argument domain_error length_error range_error value_error check_value"),
        (TypeError, "type_error"),
        (KeyError, "key_error"),
        (NotImplementedError, "check_implemented"),
        (RuntimeError, "logic_error check bytes unknown"),
    ],
)
def test_each_exception_has_its_python_type(module, error, names):
    for name in names.split():
        with pytest.raises(error, match=name) as caught:
            module.throw(name)
        assert caught.type is error
    assert module.depth() == 1


def test_pythons_own_exceptions_pass_through(module):
    def interrupt():
        raise original

    original = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt) as caught:
        module.call(interrupt)
    assert caught.value is original
    assert caught.traceback[-1].name == "interrupt"
    with pytest.raises(RuntimeError, match=re.escape("cannot be multiplied (2x3 and 2x3)")):
        module.multiply(torch.ones(2, 3), torch.ones(2, 3))
    assert "index 99 out of range" in module.survive(torch.ones(2))


def test_a_module_that_fails_as_it_starts():
    source = 'PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("f", [](int, int) {}, py::arg("a")); }'
    with pytest.raises(ImportError) as caught:
        load_inline("failing", source)
    assert "f: the number of py::arg annotations differs" in str(caught.value.__cause__)


def test_its_own_threads_may_call_torch(module):
    rows = torch.arange(12.0).view(4, 3).requires_grad_()
    sums = module.sum_on_threads(rows)
    assert sums.tolist() == [3, 12, 21, 30]
    assert torch.equal(torch.autograd.grad(sums.sum(), rows)[0], torch.ones(4, 3))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=[pytest.mark.gpu, emulated.needs_real_gpu])])
def test_backward_on_another_thread(module, device):
    """On a GPU, it is autograd's own."""

    class Square(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x)
            return x * x

        @staticmethod
        def backward(context, grad):
            threads.append(threading.get_ident())
            return module.twice(context.saved_tensors[0]) * grad

    threads, x = [], torch.tensor(3.0, device=device, requires_grad=True)
    worker = threading.Thread(target=Square.apply(x).backward)
    worker.start()
    worker.join()
    assert x.grad.item() == 6
    assert threads != [threading.get_ident()]


def test_static_tensors_outlive_python(module, machine):
    program = f"""
        import importlib.util, torch
        spec = importlib.util.spec_from_file_location({module.__name__!r}, {module.__file__!r})
        module = importlib.util.module_from_spec(spec)
        assert module.remember(torch.ones(2)) is None
        assert module.remember(torch.zeros(3)).tolist() == [1, 1]
    """
    assert machine.python(program).stderr == ""


def test_no_reference_leaks(module):
    tensor, text, number = torch.ones(2, 3), "".join(["un", "shared"]), 10**12
    calls = [
        lambda: module.tensors([tensor, None, tensor]),
        lambda: module.tensors([tensor, text]),
        lambda: module.twice(tensor),
        lambda: module.multiply(tensor, tensor),
        lambda: module.survive(tensor),
        lambda: module.sum_on_threads(tensor),
        lambda: module.named(1, b=number, c=text),
        lambda: module.named(number, c=text),
        lambda: module.describe({"a": number, "b": text, text: tensor}, lambda _key, value: value),
        lambda: module.call(lambda: tensor),
        lambda: module.throw(text),
    ]

    def counts_after(rounds):
        for call in calls * rounds:
            with contextlib.suppress(TypeError, RuntimeError):
                call()
        gc.collect()
        sys._clear_type_cache()  # it keeps the names that were looked up
        return [sys.getrefcount(each) for each in (tensor, text, number)], sys.getallocatedblocks()

    references, blocks = counts_after(20)
    later_references, later_blocks = counts_after(200)
    assert later_references == references
    assert later_blocks - blocks < 200
    result = weakref.ref(module.twice(tensor))
    assert result() is None
