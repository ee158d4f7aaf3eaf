"""What cannot be built gets a few lines that name the cause."""

import re
from pathlib import Path

import pytest

from jitops.cpp_extension import load, load_inline
from support.building import write_new

pytestmark = pytest.mark.compiler

TORCH = "#include <torch/extension.h>\n"


def failure(folder, files, **arguments):
    with pytest.raises(RuntimeError) as caught:
        load("bad", write_new(folder, files), **arguments)
    message = str(caught.value)
    assert len(message.splitlines()) <= 12
    return message


@pytest.mark.parametrize("name", ["mistake.cpp", "mistake.cu"])
def test_a_mistake_has_its_file_and_line(tmp_path, name):
    message = failure(tmp_path, {name: f'{TORCH}#include "helper.h"', "helper.h": "\n\nint f() { return nothing; }"})
    assert re.search(r"^helper\.h:3: error: .*'nothing'.*\n    int f\(\) \{ return nothing; \}$", message, re.MULTILINE)
    assert "lacks" not in message
    assert "'nothing'" in Path(message.rpartition("output is in ")[2]).read_text()


def test_a_mistake_inside_the_shims_is_blamed_on_the_users_line(tmp_path):
    source = f"""{TORCH}struct Opaque {{}};
        void check(Opaque value) {{
            TORCH_CHECK(false, "cannot print ", value);
        }}"""
    message = failure(tmp_path, {"deep.cpp": source})
    assert "\ndeep.cpp:4: error: " in message
    assert "shims/" not in message


def test_an_api_that_the_shims_lack_is_named(tmp_path):
    source = f"""{TORCH}void f(const at::Tensor& x) {{
        at::no_such_operator(x);
        x.no_such_method();
        cudaNoSuchCall();
    }}"""
    message = failure(tmp_path, {"lacking.cu": source})
    assert re.findall(r"lacking\.cu:(\d): error.*\n.*\njitops lacks ([\w:]+)", message) == [
        ("3", "at::no_such_operator"),
        ("4", "at::Tensor::no_such_method"),
        ("5", "cudaNoSuchCall"),
    ]


@pytest.mark.parametrize(
    ("name", "source", "advice"),
    [
        ("a.cu", "\n#include <cutlass/gemm/device/gemm.h>", "jitops does not support CUTLASS"),
        ("a.cu", "#include <thrust/sort.h>\nvoid f(int* x) { thrust::merge(x); }", "jitops lacks thrust::merge"),
        ("a.cpp", "#include <cudnn.h>\ncudnnHandle_t handle;", "jitops does not support cuDNN"),
        ("a.cpp", "\n#include <elsewhere/lost.h>", "Install the library that has elsewhere/lost.h"),
    ],
)
def test_a_missing_library(tmp_path, name, source, advice):
    message = failure(tmp_path, {name: source})
    assert f"{name}:2:" in message
    assert advice in message


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("int pool(float* x, long n) { return n; }", r"nearest definition is pool\(float\*, long\)\n  at pool\.cpp:2:"),
        ("int poool(float* x, int n) { return n; }", r"nearest definition is poool\(float\*, int\)"),
        ('extern "C" int pool(float* x, int n) { return n; }', "One has C linkage"),
        ("int other() { return 0; }", "a source file or a library is missing"),
    ],
)
def test_a_function_that_is_never_defined(tmp_path, definition, expected):
    files = {
        "pool.h": "// pool(x, n);\nint pool(float* x,\n         int n);",
        "call.cpp": '#include "pool.h"\nextern "C" int call() { return pool(nullptr, 1); }',
        "pool.cpp": f"\n{definition}",
    }
    message = failure(tmp_path, files)
    assert (
        "pool(float*, int) is declared but never defined\n  declared at pool.h:2: int pool(float* x, int n);" in message
    )
    assert re.search(expected, message)


@pytest.mark.parametrize(
    ("files", "arguments", "expected"),
    [
        ({"a.c": "int twice;", "b.c": "int twice = 1;"}, {}, "multiple definition of .twice|duplicate symbol"),
        ({"a.c": ""}, {"extra_ldflags": ["-lno_such_library"]}, "no_such_library"),
        ({"a.c": ""}, {"extra_cflags": ["-fno-such-option"]}, "-fno-such-option"),
        ({"a.c": ""}, {"extra_cflags": ["/O2"]}, "does not know the compiler flag '/O2'"),
        ({"a.c": ""}, {"extra_cflags": ["-DA='"]}, "no closing quotation"),
        ({"a.c": ""}, {"extra_cflags": ["'-DA=1\n#error'"]}, "on one line"),
        ({"a.c": ""}, {"extra_cflags": ["-I"]}, "'-I' needs a value"),
        ({"a.cu": ""}, {"extra_cuda_cflags": ["--fmad=maybe"]}, "--fmad cannot be 'maybe'"),
        ({"a.f90": ""}, {}, r"a\.f90: a source's name must end in"),
        ({}, {}, "no source file"),
        ({"a.c": ""}, {"is_standalone": True}, "standalone"),
        ({"a.c": ""}, {"with_sycl": True}, "SYCL"),
    ],
)
def test_bad_arguments(tmp_path, files, arguments, expected):
    assert re.search(expected, failure(tmp_path, files, **arguments))


def test_bad_names(tmp_path):
    with pytest.raises(RuntimeError, match=r"there is no source file .*lost\.cpp"):
        load("bad", tmp_path / "lost.cpp")
    with pytest.raises(ValueError, match=r"must be a C identifier, got '\.\./up'"):
        load_inline("../up", "")


@pytest.mark.parametrize(
    ("compiler", "expected"), [("no-such-c++", "needs a C++ compiler"), ("false", "does not work")]
)
def test_no_compiler(machine, compiler, expected):
    program = "from jitops.cpp_extension import load_inline; load_inline('empty', '')"
    assert expected in machine.python(program, status=1, CXX=compiler).stderr.splitlines()[-1]
