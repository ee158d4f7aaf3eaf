import linecache
import re
import sys

import pytest
import torch

import jitops
from support.machine import ROOT

SAME = "f(x: T[N]) -> (y: T[N])"
SHIFT = """
    import jitops, torch
    shift = jitops.op("shift(x: T[N, C], by: int) -> (y: T[N, C])", "y(n, c) = x(n, c + by);")
    x = torch.ones(2, 3, device="{device}")
    try:
        shift(x, 1)
    except IndexError as error:
        print(error, shift(x, 0).sum().item())
"""


def test_a_compile_error_shows_the_users_own_line_on_every_call(device):
    line = sys._getframe().f_lineno + 5
    broken = jitops.op(
        SAME,
        """
        const T twice = 2 * x(n);
        y(n) = twice + missing;
        """,
    )
    for _ in range(2):
        with pytest.raises(RuntimeError, match=rf"(?s){re.escape(__file__)}[(:]{line}\b.*y\(n\) = twice \+ missing;"):
            broken(torch.ones(1, device=device))


@pytest.mark.parametrize("kind", ["utf-8", "latin-1", "crlf", "cell"])
def test_the_line_is_found_wherever_python_finds_it(tmp_path, monkeypatch, kind):
    path = tmp_path / "mine.py"
    text = f'# coding: {"latin-1" if kind == "latin-1" else "utf-8"}\nBODY = """ // é\n  y(n) = 1;\n  }}"""\n'
    text += f"jitops.op({SAME!r}, BODY)\n"
    if kind == "cell":
        monkeypatch.setitem(linecache.cache, str(path), (len(text), None, text.splitlines(True), str(path)))
    else:
        path.write_text(text, "latin-1" if kind == "latin-1" else "utf-8", newline="\r\n" if kind == "crlf" else "\n")
    with pytest.raises(ValueError, match=re.escape(f"{path}(4): this }} closes nothing")):
        exec(compile(text, path, "exec"), {"jitops": jitops})


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("y(n, n) = 1;", "one index for each"),
        ("y(x(n)) = 1;", "must be an integer"),
        ("y.add(n);", "and then a value"),
        ("y.add(x(n), 1);", "must be an integer"),
    ],
)
def test_misused_accessors_say_why(device, body, advice):
    with pytest.raises(RuntimeError, match=advice):
        jitops.op(SAME, body)(torch.ones(1, device=device))


def test_an_access_out_of_bounds_is_named_and_harmless(machine, device):
    output = machine.python(SHIFT.format(device=device), JITOPS_DEBUG=int(device == "cuda")).stdout
    assert output == "shift: index 3 is out of bounds for dimension 1 of x, which has size 3 6.0\n"


def test_without_a_compiler_the_cpu_says_so(machine):
    messages = machine.python(SHIFT.format(device="cpu"), status=1, CXX="no-such-compiler").stderr
    assert "the emulator needs a C++20 compiler" in messages


@pytest.mark.parametrize(
    ("signature", "settings", "message"),
    [
        ("f(x: T[N]) -> (y: T[M])", {}, "bad signature at column 21"),
        ("f(x: T[N], new: int) -> (y: T[N])", {}, "'new' is reserved"),
        ("f(x: list[T[N]]) -> (y: T[N])", {}, "only for built-in operators"),
        ("f(n: int) -> (y: int8[n])", {}, "needs a required tensor input"),
        ("f(x: T[N], n: int) -> (y: T[N])", {}, "name the indices of y"),
        (SAME, {"over": "i, j"}, "names 2 indices, and y has 1"),
        (SAME, {"over": "x"}, "column 1: x is declared twice"),
        (SAME, {"over": "i: M"}, "column 4: M is neither an int nor a size"),
        (SAME, {"over": "i; j"}, "column 2: expected ','"),
        (SAME, {"over": "i", "grid": 1}, "either `over`, or a grid"),
        (SAME, {"grid": 1}, "needs a grid and a block"),
        (SAME, {"grid": 1, "block": 1, "shared_memory": "sizeof(U)"}, "one of the signature's dtype variables"),
        (SAME, {"backward": "grad_z(n) = 1;"}, "writes grad_NAME of a float input"),
        (SAME, {"backward_over": "n"}, "need a backward body"),
        ("f(x: T[N], grad_y: T[N]) -> (y: T[N])", {"backward": "grad_x(n) = 1;"}, "needs the name grad_y"),
        (SAME, {"body": "__syncthreads();"}, "needs a grid and a block"),
        (SAME, {"body": "} void other() {"}, "this } closes nothing"),
        (SAME, {"body": "(" * 200}, "may nest 128 deep"),
        (SAME, {"body": " " * 2**27}, "64 MiB"),
        (SAME, {"body": "y(n) = 1;\0"}, "holds a NUL"),
        (SAME, {"helpers": "no such file.cu"}, "cannot read the file no such file.cu"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_definitions(signature, settings, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        jitops.op(signature, **{"body": "y(n) = 1;"} | settings)


@pytest.mark.parametrize(
    ("arguments", "named", "error", "message"),
    [
        ((), {}, TypeError, "f: the argument x is missing"),
        ((torch.ones(2), 1, 2), {}, TypeError, "f: expected at most 2 arguments, got 3"),
        ((torch.ones(2),), {"x": 1}, TypeError, "f: x is given twice"),
        ((torch.ones(2),), {"z": 1}, TypeError, "f: no argument is named z"),
        ((torch.ones(2), 1.5), {}, TypeError, "f: count must be an int, got float"),
        ((torch.ones(2, 2),), {}, ValueError, "f: x must have shape [N], got [2, 2]"),
        ((torch.ones(2), -1), {}, ValueError, "f: the index i cannot span -1 (count)"),
    ],
)
def test_bad_calls(arguments, named, error, message):
    operator = jitops.op("f(x: T[N], count: int = 1) -> (y: T[N])", "y(i) = 1;", over="i: count")
    with pytest.raises(error, match=re.escape(message)):
        operator(*arguments, **named)


def test_prebuild_takes_modules_and_records(machine):
    (machine.folder / "mine.py").write_text(
        "import jitops\nfrom examples.old_extension import _ext\n"
        'power = jitops.op("power(x: float32[N], k: const int = 2) -> (y: float32[N])", "y(n) = pow(x(n), k);")'
    )
    path = {"PYTHONPATH": ":".join([str(ROOT), *sys.path])}
    call = """
        import mine
        from support.c_api import call, imaginary
        call(mine.power._operator.native.description["name"], [imaginary(9), 5], imaginary(9))
    """
    machine.python(call, status=1, JITOPS_RECORD="calls.txt", CUDA_VISIBLE_DEVICES="", **path)
    options = ("prebuild", "--arch", "7.5", "--no-builtins", "--from", "calls.txt")
    assert "skipping the calls of power_" in machine.jitops(*options, **path).stderr
    machine.jitops(*options, "mine", **path)
    built = {entry["kernel"] for entry in machine.entries()}
    assert {"power<2, -1>", "power<2, 1>", "power<5, -1>", "power<5, 1>", "gather_backward_kernel<Half>"} <= built
    assert "cannot import nothing" in machine.jitops(*options, "nothing", status=1).stderr
