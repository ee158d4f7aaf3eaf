"""The `cpp_extension` stand-in. torch's builder never gets as far as compiling, which would take minutes."""

from importlib.machinery import EXTENSION_SUFFIXES

import pytest

from support.building import PACKAGE, SCALE, SETUP, USE_PACKAGE, share_cache, write_new
from support.environments import enter_virtual_environment, notices, write_files

pytestmark = pytest.mark.compiler

STANDING_IN = "jitops: standing in for torch's builder of extensions, which"
# It answers torch's question, and then fails as a compiler would.
FAILING_NINJA = (
    '#!/bin/sh\n[ "$1" = --version ] && exit\necho ran >> "$0.log"\necho "a.cpp:1: error: too old"\nexit 1\n'
)


@pytest.fixture
def enabled(machine):
    """With no toolkit, whatever this machine has."""
    share_cache(machine).variables |= {"CUDA_HOME": machine.folder / "lost", "TORCH_EXTENSIONS_DIR": machine.folder}
    enter_virtual_environment(machine)
    machine.jitops("compat", "enable", "cpp_extension")
    return machine


@pytest.fixture
def ninja_log(enabled, monkeypatch):
    write_files(enabled.folder, {"bin/ninja": FAILING_NINJA})
    (enabled.folder / "bin/ninja").chmod(0o755)
    monkeypatch.setenv("PATH", str(enabled.folder / "bin"), prepend=":")
    return enabled.folder / "bin/ninja.log"


def test_it_is_turned_on_only_by_name(machine):
    enter_virtual_environment(machine)
    states = dict(line.split(None, 1) for line in machine.jitops("compat", "enable").stdout.splitlines() if line)
    assert (states["cpp_extension"], states["mmcv"].split()[0]) == ("off", "stands")
    machine.python("""
        from jitops import _imports, compat
        compat.install()
        assert "torch.utils.cpp_extension" not in _imports._plans
        compat.install("cpp_extension")
        assert "torch.utils.cpp_extension" in _imports._plans
    """)


def test_load_without_a_toolkit(enabled):
    write_files(enabled.folder, SCALE)
    process = enabled.python("""
        import importlib, os, pytest, torch
        had_gpu, variables = torch.cuda.is_available(), dict(os.environ)
        with pytest.raises(ImportError, match="torch.utils.ffi, .* written in C"):
            import torch.utils.ffi
        from torch.utils import cpp_extension

        assert (torch.cuda.is_available(), dict(os.environ)) == (had_gpu, variables)
        assert os.path.exists(f"{cpp_extension._find_cuda_home()}/bin/nvcc")
        with pytest.raises(TypeError, match="_jit_compile.. missing"):
            cpp_extension._jit_compile("gpu")
        folder = cpp_extension._get_build_directory("gpu", verbose=False)
        sources = ["scale.cpp", "factor.cpp", "scale_cuda.cu"]
        cpp_extension.load("gpu", sources, ["-DWITH_CUDA"], extra_include_paths=["include"], build_directory=folder)
        assert importlib.import_module("gpu").factor() == 3
        module = cpp_extension.load_inline("inline_one", "int one();", "int one() { return 1; }", functions="one")
        assert module.one() == 1
    """)
    assert notices(process) == [f"{STANDING_IN} finds no CUDA toolkit"]


def test_torchs_builder_goes_first_and_fails_only_once(enabled, ninja_log):
    write_new(enabled.folder, {"get.cpp": 'extern "C" int get() { return 4; }'})
    program = """
        import ctypes, torch.utils.cpp_extension
        assert ctypes.CDLL(torch.utils.cpp_extension.load("get", "get.cpp", is_python_module=False)).get() == 4
    """
    assert notices(enabled.python(program)) == [f"{STANDING_IN} failed to build get (error: too old)"]
    assert notices(enabled.python(program)) == [f"{STANDING_IN} failed to build get before"]
    assert ninja_log.read_text() == "ran\n"


def test_a_setup_script_falls_back(enabled, ninja_log):
    setup = """\
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension
command = BuildExtension.with_options(no_python_abi_suffix=True)
setup(name="get", ext_modules=[CppExtension("get", ["get.cpp"])], cmdclass={"build_ext": command})
"""
    write_files(enabled.folder / "source", {"setup.py": setup, "get.cpp": 'extern "C" int get() { return 4; }'})
    enabled.folder /= "source"
    (notice,) = notices(enabled.finish(enabled.start(["setup.py", "build_ext", "--inplace"])))
    assert notice.startswith(f"{STANDING_IN} failed")
    assert ninja_log.read_text() == "ran\n"
    enabled.python("import ctypes; assert ctypes.CDLL('./get.so').get() == 4")


def test_a_setup_script_sees_a_toolkit_and_a_gpu(enabled):
    setup = SETUP + 'setup(name="scales", packages=["scales"], ext_modules=modules, cmdclass=commands)'
    write_files(enabled.folder, PACKAGE | {"setup.py": setup, f"scales/gpu{EXTENSION_SUFFIXES[0]}": "what nvcc built"})
    process = enabled.finish(enabled.start(["setup.py", "build_ext", "--inplace"]))
    assert notices(process) == [f"{STANDING_IN} finds no CUDA toolkit"]
    enabled.python(USE_PACKAGE)
