"""Each way of getting jitops into a CMake project, and C programs with no Python in them."""

import ctypes
import re
import shutil
from pathlib import Path

import pytest
import torch

import jitops
from jitops import ops
from support import cmake
from support.c_api import library
from support.machine import ROOT, nvrtc_path
from support.surface import keeps

pytestmark = pytest.mark.xdist_group("cmake")

EXAMPLE_OUTPUT = f"""\
jitops {jitops.__version__}
nms keeps 1 2
refused: nms: boxes must have shape [N, 4], got [3]
square gives 0.5 2 4.5
square_backward(x: T[N], gain: float = 1, grad_y: T[N], want_grad_x: bool) -> (grad_x: T[N]?)
"""


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    """The one full build. Where an earlier build has fetched xxhash.h, this one may not even look for Python."""
    settings = {}
    for header in ROOT.glob("build/*/xxhash/*/deps/xxhash/xxhash.h"):
        settings = {"JITOPS_XXHASH_INCLUDE_DIR": header.parent, "CMAKE_DISABLE_FIND_PACKAGE_Python": True}
    return cmake.build(ROOT / "tests/cpp/parent", tmp_path_factory.mktemp("parent"), **settings)


@pytest.mark.compiler
def test_add_subdirectory(parent):
    assert cmake.run(parent / "example/from_c").stdout == EXAMPLE_OUTPUT


@pytest.mark.compiler
def test_an_installation_may_be_moved(parent, tmp_path):
    cmake.run("cmake", "--install", parent, "--prefix", tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "moved here")
    assert not [path for path in moved.rglob("*.cmake") if re.search(f"{ROOT}/|{parent}", path.read_text())]
    assert (moved / "include/jitops/torch.hpp").exists()
    flags = "-pedantic-errors -Wall -Wextra -Werror"
    built = cmake.build(ROOT / "examples/c", tmp_path / "build", CMAKE_PREFIX_PATH=moved, CMAKE_C_FLAGS=flags)
    assert str(moved) in (built / "CMakeCache.txt").read_text().partition("jitops_DIR:PATH=")[2].partition("\n")[0]
    assert cmake.run(built / "from_c").stdout == EXAMPLE_OUTPUT


@pytest.mark.compiler
def test_the_wheel_is_a_cmake_package(tmp_path):
    built = cmake.build(ROOT / "examples/c", tmp_path, jitops_DIR=cmake.wheels_cmake_dir())
    assert cmake.run(built / "from_c").stdout == EXAMPLE_OUTPUT


@pytest.mark.compiler
def test_c_shares_pythons_cache_and_then_needs_no_nvrtc(parent, mock):
    without_nvrtc = mock.variables | {"JITOPS_NVRTC": "/no/such/file"}
    assert "JITOPS_NVRTC must name" in cmake.run(parent / "on_mock_gpu", status=1, **without_nvrtc).stderr
    mock.pool()
    assert "cache hit" in cmake.run(parent / "on_mock_gpu", **without_nvrtc).stderr


@pytest.mark.compiler
def test_c_finds_the_nvrtc_of_pips_torch(parent, mock):
    folder = Path(nvrtc_path(13)).resolve().parent
    log = cmake.run(parent / "on_mock_gpu", LD_PRELOAD=Path(torch.__file__).parent / "lib/libc10.so", **mock.variables)
    assert f"{folder}/libnvrtc.so.13" in log.stderr
    assert "compiled:" in log.stderr


@pytest.mark.compiler
@pytest.mark.parametrize("builtins", ["libnvrtc-builtins-6c5639ce.so.{}", "libnvrtc-builtins.so"])
def test_c_finds_the_renamed_nvrtc_of_a_libtorch_archive(parent, mock, tmp_path, builtins):
    nvrtc = Path(nvrtc_path(12))
    (original,) = nvrtc.parent.glob("libnvrtc-builtins.so.12.*")
    folder = tmp_path / "libtorch/lib"
    folder.mkdir(parents=True)
    shutil.copy(nvrtc, folder / "libnvrtc-b51b459d.so.12")
    shutil.copy(original, folder / builtins.format(original.name.partition(".so.")[2]))
    cmake.run("c++", "-shared", "-xc", "/dev/null", "-o", folder / "libc10.so")
    log = cmake.run(parent / "on_mock_gpu", LD_PRELOAD=folder / "libc10.so", **mock.variables)
    shutil.rmtree(folder)
    assert f"{folder}/libnvrtc-b51b459d.so.12" in log.stderr
    assert "compiled:" in log.stderr


def signature_of(name):
    op, text = ctypes.c_void_p(), ctypes.c_char_p()
    assert library.jitops_find(name.encode(), ctypes.byref(op)) == 0
    assert library.jitops_signature(op, ctypes.byref(text)) == 0
    return text.value.decode()


def test_the_manual_has_the_true_signatures():
    """C programs pass arguments by position, so a change here breaks them."""
    pages = [page.read_text() for page in ROOT.glob("docs/operators/*.md")]
    block = "\n".join(page.partition("## Signatures for C")[2].split("```")[1].strip() for page in pages)
    documented = {each.partition("(")[0]: " ".join(each.split()) for each in re.split(r"\n(?=\w)", block)}
    assert [text for name, text in documented.items() if not keeps(signature_of(name), text)] == []
    assert set(ops.__all__) <= set(documented)


def test_a_signature_needs_an_operator():
    assert library.jitops_signature(None, ctypes.byref(ctypes.c_char_p())) != 0
    assert library.jitops_last_error() == b"jitops_signature: an argument is NULL"
