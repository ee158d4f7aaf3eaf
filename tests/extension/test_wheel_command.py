"""`jitops wheel`, with the compiler that CXX names, or else the system's. `make compiler` runs these with zig."""

import os
import re
import uuid
import zipfile
from pathlib import Path

import pytest
from packaging.version import Version

import jitops
from jitops._build import portable
from jitops._cli import wheel_tags
from jitops._cli.pip_options import WheelRequest
from jitops._doctor.elf import Library
from support.building import share_cache
from support.environments import write_files

IS_ZIG = os.environ.get("CXX") == "ziglang"
PLATFORM = r"manylinux_2_17_\w+" if IS_ZIG else r"manylinux_2_\d+_\w+"
SETUP = """
from setuptools import Extension, setup
from jitops.cpp_extension import CppExtension
setup(name="small", version="1", py_modules=[], long_description="Tag: kept", install_requires=["torch"],
      ext_modules=[{}("small", ["small.c"], extra_compile_args=["-march=native"])])
"""
MODULE = """
#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "small"};
PyObject* PyInit_small(void) {
  PyObject* module = PyModule_Create(&definition);
  PyModule_AddIntConstant(module, "length", LENGTH(PyTuple_New(0)));
  return module;
}
"""


def build_and_use(machine, kind, length):
    """Returns the wheel and what the command said."""
    # The comment keeps the module out of the shared cache.
    module = MODULE.replace("LENGTH", length) + f"// {uuid.uuid4()}\n"
    share_cache(machine).variables |= {"PIP_NO_INDEX": "1", "CXX": os.environ.get("CXX", "c++")}
    write_files(machine.folder, {"source/setup.py": SETUP.format(kind), "source/small.c": module})
    result = machine.jitops("wheel", "./source", "-w", "new/folder")
    (wheel,) = (machine.folder / "new" / "folder").iterdir()
    assert result.stdout.splitlines()[-1] == f"new/folder/{wheel.name}"
    machine.finish(machine.start(["-m", "pip", "install", "--no-deps", "--target=.", wheel]))
    assert machine.python("import small; print(small.length)").stdout == "0\n"
    return wheel, result.stderr


@pytest.mark.compiler
def test_a_module_within_the_stable_abi_suits_every_python(machine):
    wheel, said = build_and_use(machine, "CppExtension", "PyTuple_Size")
    assert re.fullmatch(rf"small-1-cp310-abi3-{PLATFORM}", wheel.stem)
    assert "left out -march=native" in said
    with zipfile.ZipFile(wheel) as archive:
        manifest, metadata, record = (
            archive.read(f"small-1.dist-info/{name}").decode() for name in ("WHEEL", "METADATA", "RECORD")
        )
        assert [row.split(",")[0] for row in record.splitlines()] == archive.namelist()
    assert re.findall("Tag: (.*)", manifest) == [wheel.stem.removeprefix("small-1-")]
    assert re.findall("Requires-Dist: (.*)", metadata) == ["torch", f"jitops>={jitops.__version__}"]
    assert Version(jitops.__version__) > Version("0.1.0")  # which cannot load an extension
    assert metadata.endswith("\n\nTag: kept\n")


@pytest.mark.compiler
def test_a_macro_of_the_full_api_ties_the_wheel_to_its_python(machine):
    wheel, said = build_and_use(machine, "CppExtension", "PyTuple_GET_SIZE")
    assert re.fullmatch(rf"small-1-(cp\d+)-\1-{PLATFORM}", wheel.stem)
    assert "suits only this Python, because small.abi3.so uses more" in said


@pytest.mark.skipif(not IS_ZIG, reason="`make compiler` runs it")
def test_zig_builds_plain_modules_too(machine):
    machine.variables["PATH"] = ""
    wheel, _ = build_and_use(machine, "Extension", "PyTuple_Size")
    assert re.fullmatch(rf"small-1-(cp\d+)-\1-{PLATFORM}", wheel.stem)


def binaries(name="a.abi3.so", **facts):
    return {name: Library(Path(name), "ET_DYN", "EM_X86_64", **facts)}


@pytest.mark.parametrize(
    ("built", "files", "expected"),
    [
        ("cp312-cp312", binaries("a.so", imports=["PyCapsule_Import", "malloc"]), "cp310-abi3"),
        ("cp312-cp312", binaries("a.so", imports=["PyFloat_FromDouble"]), "cp312-cp312"),
        ("cp312-cp312", binaries(exports={portable.TIE}), "cp312-cp312"),
        ("cp312-cp312", binaries() | binaries("b.cpython-312-x86_64-linux-gnu.so"), "cp312-cp312"),
        ("cp39-abi3", binaries(), "cp310-abi3"),
        ("cp312-abi3", binaries(), "cp312-abi3"),
    ],
)
def test_python_tags(built, files, expected):
    limits = []
    assert wheel_tags.python_tag(built, files, limits) == expected
    assert bool(limits) == ("abi3" not in expected)


@pytest.mark.parametrize(
    ("needs", "expected", "limit"),
    [
        ({"libc.so.6": ["GLIBC_2.2.5"], "libgcc_s.so.1": ["GCC_3.0"], "libown.so": ["OWN_1"]}, "manylinux_2_17", ""),
        ({"libc.so.6": ["GLIBC_2.34", "GLIBC_2.4"]}, "manylinux_2_34", "needs glibc 2.34"),
        ({"libc.so.6": ["GLIBC_ABI_DT_RELR"]}, "manylinux_2_36", "needs glibc 2.36"),
        ({"libstdc++.so.6": ["GLIBCXX_3.4.30"]}, "linux", "needs GLIBCXX_3.4.30"),
        ({"libjpeg.so.8": []}, "linux", "needs libjpeg.so.8. `auditwheel repair`"),
    ],
)
def test_platform_tags(needs, expected, limit):
    limits, files = [], binaries(needed=list(needs), needed_versions=needs) | binaries("lib/libown.so")
    assert wheel_tags.platform_tag("linux_x86_64", files, limits) == f"{expected}_x86_64"
    assert [limit in each for each in limits] == [True] * bool(limit)


@pytest.mark.parametrize("words", [["-e", "a"], ["a", "--user"], ["-w", "out"], ["a", "-w"], ["a.whl"]])
def test_bad_requests(words):
    with pytest.raises(ValueError, match=r"^wheel: "):
        WheelRequest(words)


def test_the_packaged_compiler_comes_after_the_systems(machine):
    write_files(machine.folder, {"packages/ziglang/zig": "", "bin/c++": ""})
    program = """
        import os
        from jitops import _native
        for path, chosen in [("bin", ""), ("empty", ""), ("bin", "ziglang -m64"), ("empty", "g++")]:
            os.environ.update(PATH=path, CXX=chosen)
            words = _native.host_compiler()
            print(os.path.basename(words[0]), words[-1].rpartition("-")[2], _native.report("zig")["is_chosen"])
    """
    lines = machine.python(program, PYTHONPATH=machine.folder / "packages").stdout.splitlines()
    assert lines == ["c++ c++ False", "zig gnu.2.17 True", "zig m64 True", "g++ g++ False"]
