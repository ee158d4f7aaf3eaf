"""jitops' own preprocessor gives the tokens that the compiler's does."""

import os
import re
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

from jitops import _native

pytestmark = pytest.mark.compiler

SHIMS = Path(__file__).parents[2] / "kernels_src" / "shims"
TOKEN = re.compile(
    r"""(?:u8|[uUL])?R"(?P<mark>\w*)\((?s:.*?)\)(?P=mark)"
      | (?:u8|[uUL])?(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
      | \.?\d(?:[eEpP][+-]|'\w|[\w.])* | [\w$]+
      | <<= | >>= | <=> | \.\.\. | ->\*? | :: | \+\+ | -- | << | >> | && | \|\| | \#\# | \.\* | [-+*/%&|^<>=!]= | \S""",
    re.VERBOSE,
)


def compilers_tokens(path, folders, prologue, headers, scratch):
    """Libraries' headers are empty, and the macros that jitops predefines take the place of the compiler's."""
    shims = ["predefined.cuh", "macros.h", "limits.h"]
    for header in headers:
        (scratch / header).parent.mkdir(parents=True, exist_ok=True)
        (scratch / header).touch()
    predefined = "".join((SHIMS / name).read_text() for name in shims)
    (scratch / "prologue").write_text(re.sub(r"(?m)^#(include|pragma).*", "", predefined) + prologue)
    options = ["-E", "-P", "-w", "-undef", "-nostdinc", "-std=gnu++20", "-x", "c++", "-include", scratch / "prologue"]
    command = ["c++", *options, *(f"-I{each}" for each in (*folders, scratch)), path]
    text = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.decode(errors="replace")
    # jitops leaves the folder out of __FILE__.
    text = re.sub(rf'"{re.escape(str(path.parents[2]))}/[^"]*/', '"', text)
    return [found[0] for found in TOKEN.finditer(re.sub(r"(?m)^ *#pragma.*", "", text))]


def compare(path, scratch, folders=(), prologue="", headers=()):
    source = os.fsencode(path), [*map(os.fsencode, folders)], prologue.encode()
    headers = [*headers, *_native.scan_source(*source, b"/")["headers"]]
    expected = compilers_tokens(path, folders, prologue, headers, scratch)
    assert _native.preprocess(*source, -1) == expected, path
    return expected


def test_hard_cases(tmp_path):
    tokens = compare(Path(__file__).parent / "fixtures" / "hard_macros.cu", tmp_path, headers=["vector"])
    assert {"defined_names", "arithmetic", "numbers", "characters", "words", "third_branch", "headers"} <= set(tokens)


@pytest.mark.skipif(find_spec("mmcv") is None, reason="no mmcv-lite")
def test_mmcvs_sources(tmp_path):
    sources = Path(find_spec("mmcv").origin).parent / "ops" / "csrc"
    folders = [sources / "common", sources / "common" / "cuda", sources / "pytorch"]
    paths = [*sources.glob("pytorch/cuda/*.cu"), *sources.glob("pytorch/*.cpp"), *sources.glob("pytorch/cpu/*.cpp")]
    counts = [len(compare(path, tmp_path, folders, "#define MMCV_WITH_CUDA 1\n")) for path in sorted(paths)]
    assert len(counts) > 100
    assert sum(counts) > 300_000
