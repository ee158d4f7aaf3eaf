"""What makes one wheel run anywhere. These examine the installed package, so they check a release wheel too."""

import importlib.metadata
import os
import re
import subprocess
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

import jitops
from support.machine import ROOT, nvrtc_path

PACKAGE = Path(jitops.__file__).parent
LIBRARIES = [PACKAGE / "lib" / "libjitops.so", *sorted(PACKAGE.glob("_native.*.so"))]
SYSTEM_LIBRARY = re.compile(r"(libc|libm|libdl|libpthread|librt|libgcc_s|ld-linux-x86-64)\.so\.\d")
FATBIN_MAGIC, CUDA_MACHINE = b"\x50\xed\x55\xba", b"\xbe\x00"

each_library = pytest.mark.parametrize("path", LIBRARIES, ids=lambda path: path.name)


@pytest.fixture
def elf(path):
    with path.open("rb") as file:
        yield ELFFile(file)


def symbols(elf, *, defined):
    table = elf.get_section_by_name(".dynsym").iter_symbols()
    return {symbol.name for symbol in table if symbol.name and (symbol["st_shndx"] != "SHN_UNDEF") == defined}


def test_these_are_all_the_libraries():
    assert set(PACKAGE.rglob("*.so*")) == set(LIBRARIES)
    assert len(LIBRARIES) > 1
    assert not [path for path in PACKAGE.rglob("*") if path.suffix in (".cubin", ".ptx", ".fatbin", ".kernel")]


@each_library
def test_it_needs_no_torch_cuda_or_python_library(path, elf):
    tags = list(elf.get_section_by_name(".dynamic").iter_tags())
    needed = {tag.needed for tag in tags if tag["d_tag"] == "DT_NEEDED"}
    is_binding = path.name.startswith("_native")
    assert {name for name in needed if not SYSTEM_LIBRARY.fullmatch(name)} == (
        {"libjitops.so"} if is_binding else set()
    )
    search_paths = [
        getattr(tag, "runpath", None) or tag.rpath for tag in tags if tag["d_tag"] in ("DT_RPATH", "DT_RUNPATH")
    ]
    assert search_paths == (["$ORIGIN/lib"] if is_binding else [])
    foreign = r"cu[A-Z]|cuda|nvrtc|_ZN|_ZSt" + ("" if is_binding else "|_?Py")
    assert not [name for name in symbols(elf, defined=False) if re.match(foreign, name)]


@each_library
def test_it_exports_only_c_and_module_entry_points(path, elf):
    if path.name.startswith("_native"):
        assert symbols(elf, defined=True) == {"PyInit__native"}
    else:
        paths = [*ROOT.glob("runtime/include/jitops/*.h"), ROOT / "runtime/api/private.h"]
        headers = "".join(each.read_text() for each in paths)
        assert symbols(elf, defined=True) == set(re.findall(r"JITOPS_API [\w* ]+ (jitops_\w+)\(", headers))


@each_library
def test_it_holds_no_device_code(path, elf):
    contents = path.read_bytes()
    assert not [section.name for section in elf.iter_sections() if re.search("nv|fatbin", section.name)]
    assert FATBIN_MAGIC not in contents
    assert not re.search(rb"\x7fELF.{14}" + CUDA_MACHINE, contents, re.DOTALL)
    assert not re.search(rb"\.target\s+sm_", contents)


def test_torch_is_not_a_requirement():
    assert [each for each in importlib.metadata.requires("jitops") if "extra" not in each] == ["pyelftools", "tqdm"]


def test_a_runtime_folder_includes_only_those_below_it():
    layers = ["core", "jit", "cpu", "cuda", "dispatch", "ops", "authoring", "api"]
    for height, folder in enumerate(layers):
        allowed = set(layers[: height + 1]) - ({"cpu", "cuda"} if folder in ("dispatch", "ops", "authoring") else set())
        for path in (ROOT / "runtime" / folder).rglob("*.?pp"):
            assert set(re.findall(r'#include "(\w+)/', path.read_text())) & set(layers) <= allowed, path


@pytest.mark.compiler
@pytest.mark.parametrize("major", [12, 13])
def test_declarations_match_nvidias_headers(major):
    folders = [
        Path(nvrtc_path(major)).parents[1] / "include",
        Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include"),
    ]
    if not any((folder / "cuda.h").exists() for folder in folders):
        pytest.skip("no cuda.h")
    includes = [f"-I{folder}" for folder in (*folders, ROOT / "runtime", ROOT / "runtime/include")]
    subprocess.run(
        ["c++", "-std=c++20", "-fsyntax-only", *includes, ROOT / "tests/native/declarations.cpp"], check=True
    )


@pytest.mark.compiler
def test_the_header_is_c99():
    header = PACKAGE / "include" / "jitops" / "jitops.h"
    subprocess.run(["c++", "-xc", "-std=c99", "-pedantic-errors", "-fsyntax-only", header], check=True)
