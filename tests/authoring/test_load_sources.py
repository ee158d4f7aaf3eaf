"""Files as people save them, their includes, and the filter's limits."""

import contextlib
import re
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import jitops
from support.machine import nvrtc_path

MESSY = Path(__file__).with_name("messy.cu").read_text()
PUT = "// {comment}\n#define VALUE \\\n  5\n__global__ void put(int* out) {{ /* {comment} */ *out = VALUE; }}\n"


def put(path, device, **settings):
    out = torch.zeros(1, dtype=torch.int32, device=device)
    jitops.load(path, **settings).put[1, 1](out)
    return out.item()


@pytest.mark.parametrize(
    ("comment", "encoding", "line_end"),
    [
        ("plain", "ascii", "\r\n"),
        ("plain", "ascii", "\r"),
        ("旋转框", "utf-8-sig", "\n"),
        ("計算誠", "gbk", "\r\n"),  # its last byte is a backslash's
        ("déjà vu", "latin-1", "\n"),
    ],
)
def test_line_ends_and_encodings(device, tmp_path, comment, encoding, line_end):
    path = tmp_path / 'my "own" files' / "核 函数.cu"
    path.parent.mkdir()
    path.write_bytes(PUT.format(comment=comment).replace("\n", line_end).encode(encoding))
    assert put(path, device) == 5


def test_includes_resolve_and_count_in_the_cache_key(device, tmp_path):
    (tmp_path / "far away").mkdir()
    (tmp_path / "main.cu").write_text('#include "near.h"\n__global__ void put(int* out) {\n#include "body.inc"\n}')
    (tmp_path / "body.inc").write_text("*out = kValue;")
    (tmp_path / "near.h").write_text('#pragma once\n#include "./near.h"\n#include "value.h"')
    with pytest.raises(RuntimeError, match=r"cannot find value\.h; name its folder in include_dirs"):
        put(tmp_path / "main.cu", device)
    for value in (1, 2):
        (tmp_path / "far away" / "value.h").write_text(f"const int kValue = {value};")
        assert put(tmp_path / "main.cu", device, include_dirs=[tmp_path / "far away"]) == value


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("int a;".encode("utf-16"), "is in UTF-16"),
        (b"\x7fELF\0", "is not text"),
        (b"\n" * (2**26 + 1), "64 MiB"),
        (b"\nvoid f() {", "bad.cu(2): this { is never closed"),
        (b"{" * 10**6, "may nest 128 deep"),
        (b"#if 1\n" * 10**5, "may nest 512 deep"),
        (b"#if 1\n", "bad.cu(1): this #if has no #endif"),
        (b"#endif", "this #endif has no #if"),
        (b"#if 1 / 0\n#endif", "divides by zero"),
        (b"#if " + b"(" * 10**5, "nests too deeply"),
        (b"#define F(a) a\n#if F(1, 2)\n#endif", "bad.cu(2): the macro F takes 1 arguments, got 2"),
        (b"#define F(a) a\n" + b"F(" * 300 + b")" * 300, "macros may nest 200 deep"),
        (b"#define F(a) a a a a\n" + b"F(" * 30 + b"x" + b")" * 30, "may expand to 16 million tokens"),
        (b'#include "bad.cu"', "may be included 200 deep"),
        (b"#inclde <vector>", "#inclde is not a directive"),
        (b"a<" * 10**6, "may nest 128 deep"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_refused(tmp_path, contents, message):
    (tmp_path / "bad.cu").write_bytes(contents)
    with pytest.raises(ValueError, match=re.escape(message)):
        jitops.load(tmp_path / "bad.cu")


@pytest.mark.parametrize(
    "start", ["[] extern __shared__ const a;", "enum { operator };", "const * = 1, (*operator)[];"]
)
def test_declarations_that_no_compiler_would_take(tmp_path, start):
    """Under `make sanitize`, these show any read outside the tokens."""
    (tmp_path / "odd.cu").write_text(start + "__global__ void put(int* out) { *out = a; }")
    with pytest.raises(RuntimeError, match=r"odd\.cu"):
        put(tmp_path / "odd.cu", "cpu")


def test_includes_may_not_nest_without_end(tmp_path):
    for depth in range(210):
        (tmp_path / f"{depth}.h").write_text(f'#include "{depth + 1}.h"')
    with pytest.raises(ValueError, match="included 200 deep"):
        jitops.load(tmp_path / "0.h")


MARKS = [
    *"{}()[]<>;:,=*'\"\\#\n",
    "::",
    "//",
    "/*",
    "*/",
    'R"(',
    "{}",
    "()",
    "\n#if 0\n",
    "\n#if A\n",
    "\n#else\n",
    "\n#endif\n",
]
WORDS = ["template", "struct", "enum", "namespace", "extern", "using", "typedef", "operator", "__global__", "a"]
PIECES = st.sampled_from(MARKS + [f" {word} " for word in WORDS])


@settings(max_examples=1500)
@given(
    st.lists(PIECES, max_size=14).map("".join)
    | st.builds(
        lambda at, cut, piece: MESSY[:at] + piece + MESSY[at + cut :],
        st.integers(0, len(MESSY)),
        st.integers(0, 9),
        PIECES,
    )
)
def test_any_text_is_filtered_or_refused(text):
    """Defining an operator runs the whole filter over its helpers, and compiles nothing."""
    with contextlib.suppress(ValueError):
        forward, _ = jitops._native.define(
            b"f(x: T[N]) -> (y: T[N])",
            ((b"a(distances);", None, 0), None, None, None, None),
            None,
            [(text.encode(), None, 0)],
        )
        assert forward.description["label"] == "f"


def test_nvrtc_gives_the_users_line_for_an_instantiation(machine):
    source = (
        "template <class T> __device__ void bad(T x) { x.y; }\n" + "\n" * 40 + "__global__ void call() { bad(1); }\n"
    )
    (machine.folder / "far.cu").write_text(source)
    (machine.folder / "mine.py").write_text("import jitops; kept = jitops.load('far.cu')")
    result = machine.jitops("prebuild", "--arch", "9.0", "--no-builtins", "mine", JITOPS_NVRTC=nvrtc_path(13))
    assert re.search(r"at line 42 of \S*far\.cu", result.stderr), result.stderr
