"""`load` and `load_inline`: what they build, and with which flags."""

import ctypes
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch.utils.cpp_extension

from jitops import cpp_extension
from jitops._build import flags
from jitops._doctor.elf import Library
from jitops.cpp_extension import load, load_inline
from support.building import SCALE, record_commands, write_new
from support.environments import write_files

pytestmark = pytest.mark.compiler


def load_library(folder, files, **arguments):
    """Plain C++ needs no shims, so this is the quick way to see what a flag did."""
    return ctypes.CDLL(load("plain", write_new(folder, files), is_python_module=False, **arguments))


@pytest.mark.parametrize("name", ["load", "load_inline"])
def test_the_arguments_are_torchs(name):
    def parameters(module):
        return [(each.name, each.default) for each in inspect.signature(getattr(module, name)).parameters.values()]

    theirs = parameters(torch.utils.cpp_extension)
    added_later = {"extra_sycl_cflags", "sycl_sources", "with_sycl", "no_implicit_headers"} - set(dict(theirs))
    assert [each for each in parameters(cpp_extension) if each[0] not in added_later] == theirs


def test_only_what_changed_is_compiled(tmp_path, monkeypatch):
    commands = record_commands(monkeypatch)

    def build(folder):
        commands.clear()
        sources = [folder / name for name in ("scale.cpp", "factor.cpp", "scale_cuda.cu")]
        module = load("scale", sources, ["-DWITH_CUDA"], extra_include_paths=[folder / "include"])
        assert sys.modules["scale"] is module
        return module.factor(), sorted(Path(words[-3]).name for words in commands if words[0] == "-c")

    first = tmp_path / "first"
    write_new(first, SCALE)
    assert build(first) == (3, ["factor.cpp", "host.cpp", "scale.cpp"])
    moved = first.rename(tmp_path / "moved")
    assert build(moved) == (3, [])
    assert commands == []

    header = moved / "include/factor.h"
    header.write_text(header.read_text().replace("3", "4", 1))
    assert build(moved) == (4, ["factor.cpp", "host.cpp"])
    # This one hides the first, although no file that the last build read has changed.
    write_new(moved, {"factor.h": "#define FACTOR 5"})
    assert build(moved) == (5, ["factor.cpp", "host.cpp"])

    library = Library.read(Path(sys.modules["scale"].__file__))
    assert [name for name in library.needed if not re.match(r"lib(c|m|gcc_s|pthread|dl)\.|ld-linux", name)] == []
    assert [name for name in library.exports if name.startswith(("_Z", "PyInit"))] == ["PyInit_scale"]


def test_a_header_that_a_macro_names_is_never_stale(tmp_path):
    sources = write_new(tmp_path, {"get.cpp": '#include HEADER\nextern "C" int get() { return VALUE; }'})
    for value in (1, 2):
        write_files(tmp_path, {"value.h": f"#define VALUE {value}\n"})
        assert ctypes.CDLL(load("get", sources, [r"-DHEADER=\"value.h\""], is_python_module=False)).get() == value


def test_inline_sources(tmp_path):
    docstring = 'Says "twice",\n\\ in Ελληνικά'
    module = load_inline(
        "inline_twice",
        ["at::Tensor twice(at::Tensor x) { return x + x; }", "int offset();"],
        "int offset() { return OFFSET; }",
        functions={"twice": docstring, "offset": ""},
        extra_cuda_cflags=["-DOFFSET=7", "-Xptxas -O3", "-gencode", "arch=compute_35,code=sm_35", ""],
        build_directory=tmp_path,
    )
    assert (module.twice(torch.ones(2)).tolist(), module.offset()) == ([2, 2], 7)
    assert docstring in module.twice.__doc__
    assert (tmp_path / "inline_twice.so").read_bytes() == Path(module.__file__).read_bytes()


def test_paths_and_flags_stay_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "a b'c\"$(touch ran), é"
    files = {
        "-o x.cpp": '#include <text.h>\nextern "C" const char* text() { return TEXT TAIL; }',
        "@files.c": "int from_c(void) { int class = 6; return class; }",
        "in clude/text.h": '#define TAIL "!"',
    }
    arguments = {"extra_cflags": ["""'-DTEXT="`touch ran`; $HOME"'""", f"-I{folder / 'in clude'}"]}
    library = load_library(folder, files, **arguments)
    library.text.restype = ctypes.c_char_p
    assert (library.text(), library.from_c()) == (b"`touch ran`; $HOME!", 6)
    assert not list(tmp_path.rglob("ran"))


def test_old_code_that_ran_unoptimised_still_runs(tmp_path):
    source = """
        static int total;
        int add(int count) { for (int i = 0; i < count; ++i) total += i; }
        extern "C" int run(int count) { add(count); return total; }
    """
    assert load_library(tmp_path, {"old.cpp": source}, extra_cflags=["-O3", "-std=c++11", "-Werror"]).run(5) == 10


def test_old_code_may_use_headers_that_others_once_included(tmp_path):
    source = 'extern "C" int run() { return *std::make_unique<uint8_t>(std::numeric_limits<uint8_t>::max()); }'
    assert load_library(tmp_path, {"old.cpp": source}).run() == 255


def test_a_changed_archive_is_linked_again(tmp_path):
    sources = write_new(tmp_path, {"get.cpp": 'int value();\nextern "C" int get() { return value(); }'})
    for value in (1, 2):
        write_files(tmp_path, {"value.cpp": f"int value() {{ return {value}; }}"})
        subprocess.run(["c++", "-c", "-fPIC", "value.cpp"], cwd=tmp_path, check=True)
        subprocess.run(["ar", "rcs", "libvalue.a", "value.o"], cwd=tmp_path, check=True)
        linked = [f"-L{tmp_path}", "-lvalue", "-lcudart -lcublas", "-ltorch_cuda"]
        assert ctypes.CDLL(load("get", sources, extra_ldflags=linked, is_python_module=False)).get() == value


def test_nvccs_flags_are_sorted():
    words = """-O3 -use_fast_math -ftz=true --prec-div false -maxrregcount=64 -DA=1,B -U C --define-macro=D=2
        -Xptxas -O2 -gencode=arch=compute_35,code=sm_35 -arch sm_50 -ccbin /usr/bin/gcc-5 --threads 4 -lineinfo
        -Xcompiler -fPIC,-mavx2,-fopenmp,-MD --std c++20 -I/one --include-path /two -isystem=/three"""
    found = flags.for_nvcc(words.split())
    assert found.device_options == ["--use_fast_math", "--ftz=true", "--prec-div=false", "--maxrregcount=64"]
    assert [line for line in found.prologue if "define" in line] == ["#define A 1", "#define B 1", "#define D 2"]
    assert "#undef C" in found.prologue
    assert (found.standard, found.code_generation) == (20, ["-mavx2"])
    assert found.search_path()[:3] == [Path("/one"), Path("/two"), Path("/three")]


def test_torchs_own_headers_are_left_out(tmp_path, monkeypatch):
    monkeypatch.setenv("CPATH", str(tmp_path))
    monkeypatch.delenv("CPLUS_INCLUDE_PATH", raising=False)
    found = flags.for_host(f"-I{folder}" for folder in torch.utils.cpp_extension.include_paths())
    assert found.search_path() == [tmp_path]
