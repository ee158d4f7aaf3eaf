"""`jitops install`, into a virtual environment, with no package index."""

import zipfile
from importlib.machinery import EXTENSION_SUFFIXES

import pytest

from jitops._cli.pip_options import Request, Source
from support.building import PACKAGE, SETUP, USE_PACKAGE, share_cache
from support.environments import enter_virtual_environment, write_files

pytestmark = pytest.mark.compiler

# Like packages that fetch a wheel of nvcc's if they can. The file is local, so that it could be fetched.
FETCHING_SETUP = """
import urllib.error, urllib.request
from setuptools.command.bdist_wheel import bdist_wheel

class Fetch(bdist_wheel):
    def run(self):
        try:
            urllib.request.urlretrieve({url!r}, "prebuilt.whl")
        except urllib.error.HTTPError:
            super().run()

commands["bdist_wheel"] = Fetch
setup(name="scales", version="1", packages=["scales"], ext_modules=modules, cmdclass=commands,
      install_requires=["helper"])
"""
# This imports no torch, which makes it quick.
SMALL_SETUP = """
from setuptools import setup
from jitops.cpp_extension import CppExtension
setup(name="small", version="1", py_modules=[], ext_modules=[CppExtension("small", ["small.c"])], install_requires={})
"""
USE_SMALL = "import ctypes, importlib.util; print(ctypes.CDLL(importlib.util.find_spec('small').origin).value())"


@pytest.fixture
def packages(machine):
    share_cache(machine).variables |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": machine.folder}
    write_wheel(machine.folder, "helper", "1")
    return enter_virtual_environment(machine)


def write_wheel(folder, name, version):
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        information = f"{name}-{version}.dist-info"
        wheel.writestr(f"{information}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{information}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{information}/RECORD", "")


def write_small(folder, source, requirements=()):
    write_files(folder / "source", {"setup.py": SMALL_SETUP.format(list(requirements)), "small.c": source})


def test_a_module_that_needs_cutlass_fails_alone(machine, packages):
    write_small(machine.folder, "int value(void) { return 4; }")
    setup = SMALL_SETUP.format([]).replace("ext_modules=[", 'ext_modules=[CppExtension("fused", ["fused.cpp"]), ')
    write_files(machine.folder / "source", {"setup.py": setup, "fused.cpp": "#include <cutlass/cutlass.h>"})
    reason = "fused was not built: it needs CUTLASS, which jitops does not support"

    assert f"jitops: {reason}" in machine.jitops("install", "./source", "--no-deps").stderr
    result = machine.python(f"{USE_SMALL}\ntry:\n import fused\nexcept ImportError as error:\n print(error)")
    assert result.stdout == f"4\n{reason}\n"


def test_an_unedited_package_replaces_an_earlier_build(machine, packages):
    write_wheel(machine.folder, "scales", "1")
    machine.finish(machine.start(["-m", "pip", "install", "scales"]))
    write_wheel(machine.folder, "scales", "1+cu118")  # which pip prefers to a plain 1
    setup = SETUP + FETCHING_SETUP.format(url=(machine.folder / "scales-1-py3-none-any.whl").as_uri())
    write_files(machine.folder / "the source", PACKAGE | {"setup.py": setup})

    machine.jitops("install", "./the source")
    machine.python(USE_PACKAGE)
    assert "Requires-Dist: jitops\n" in (packages / "scales-1.dist-info/METADATA").read_text()
    assert (packages / "helper-1.dist-info").exists()
    assert not (packages / "scales-1.dist-info/direct_url.json").exists()


def test_an_editable_install_hides_no_module_behind_an_old_one(machine, packages):
    write_small(machine.folder, "int value(void) { return 2; }")
    write_files(machine.folder / "source", {f"small{EXTENSION_SUFFIXES[0]}": "what nvcc built"})
    # Dependencies that are stated here override those of setup.py.
    write_files(
        machine.folder / "source", {"pyproject.toml": '[project]\nname="small"\nversion="1"\ndependencies=["a"]'}
    )
    machine.jitops("install", "--no-deps", "-e", "./source")
    assert "Requires-Dist: a\nRequires-Dist: jitops\n" in (packages / "small-1.dist-info/METADATA").read_text()
    assert [path.name for path in (machine.folder / "source").glob("*.so")] == ["small.abi3.so"]
    assert machine.python(USE_SMALL).stdout == "2\n"


@pytest.mark.parametrize(
    ("source", "requirements", "expected"),
    [
        ("int value(void) { return nothing; }", ["helper"], "small.c:1: error: "),
        ("int value(void) { return 1; }", ["helper", "torch==0.4"], "jitops keeps torch at"),
    ],
)
def test_a_failure_leaves_the_environment_as_it_was(machine, packages, source, requirements, expected):
    write_wheel(machine.folder, "torch", "0.4")
    write_small(machine.folder, source, requirements)
    before = set(packages.rglob("*"))
    assert expected in machine.jitops("install", "./source", status=1).stderr
    assert set(packages.rglob("*")) == before


def test_pips_options_go_to_the_runs_that_know_them():
    request = Request(["-v", "a[x]==1", "-i", "URL", "-e./b[y]", "--user", "-r", "more.txt", "-Ck=v", "c"])
    assert request.sources == [Source("a[x]==1", False), Source("./b[y]", True), Source("c", False)]
    assert [source.extras() for source in request.sources] == ["[x]", "[y]", ""]
    assert request.for_building == ["-v", "--index-url=URL", "--config-settings=k=v"]
    assert request.for_dependencies == ["-v", "--index-url=URL", "--user", "--requirement=more.txt"]
    assert request.for_installing == ["-v", "--user"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [(["-v"], "name a folder"), (["a.whl"], "already built"), (["a", "-i"], "needs a value")],
)
def test_bad_requests(words, expected):
    with pytest.raises(ValueError, match=expected):
        Request(words)
