"""Each library is really built, and really fails to load. The doctor gets both the file and the loader's message."""

import ctypes
import json
import os
import random
import struct
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from jitops._cli import main

pytestmark = pytest.mark.compiler

TORCH_LIBRARIES = Path(torch.__file__).parent / "lib"
WITH_C10 = (f"-L{TORCH_LIBRARIES}", "-lc10")
TORCH_ABI = int(torch.compiled_with_cxx11_abi())
PARSES_DEVICE = """
    #include <string>
    namespace c10 { struct Device { Device(const std::string&); short fields; }; }
    void run(const std::string& text) { c10::Device device(text); }
"""
USES_REMOVED = (
    "namespace at { struct UndefinedTensor { static int _singleton; }; } int* p = &at::UndefinedTensor::_singleton;"
)
CALLS_HELPER = 'extern "C" void helper(); void run() { helper(); }'
HELPER = 'extern "C" void helper() {}'


@pytest.fixture
def build(tmp_path):
    def library(name, sources, *options):
        paths = []
        for number, source in enumerate([sources] if isinstance(sources, str) else sources):
            paths.append(tmp_path / f"{number}.cpp")
            paths[-1].write_text(source)
        output = tmp_path / name
        output.parent.mkdir(exist_ok=True)
        command = ["c++", "-shared", "-fPIC", "-Wl,--no-as-needed", *paths, f"-L{tmp_path}", *options, "-o", output]
        subprocess.run(command, check=True)
        return output

    return library


@pytest.fixture
def diagnose(doctor):
    """Returns the one finding for a library that fails beside torch, and checks that for its error message."""

    def both_ways(path, cause, cause_in_log=None):
        with pytest.raises(OSError, match=r"\.so") as failure:
            ctypes.CDLL(str(path))
        (finding,), (from_log,) = doctor(path), doctor(f"OSError: {failure.value}")
        assert (finding["cause"], from_log["cause"]) == (cause, cause_in_log or cause)
        assert finding["symbol"] == from_log["symbol"]
        return finding

    return both_ways


def test_wrong_linkage(build, diagnose):
    caller = 'extern "C" int RROIAlignForwardLaucher(float*); int run() { return RROIAlignForwardLaucher(0); }'
    path = build("rotated_roi.so", [caller, "int RROIAlignForwardLaucher(float*) { return 1; }"])
    finding = diagnose(path, "own-code")
    assert "C linkage, but defines `RROIAlignForwardLaucher(float*)` with C++" in finding["explanation"]
    assert "jitops compat enable rotated_roi" in finding["remedy"]


@pytest.mark.parametrize("options", [(), ("-fvisibility=hidden",)])
def test_wrong_signature(build, diagnose, options):
    start = "namespace at { struct Tensor {}; } using at::Tensor; void my_grid_sampler_2d_cuda"
    caller = start + "(const Tensor&, const Tensor&, bool); void run() { my_grid_sampler_2d_cuda({}, {}, true); }"
    finding = diagnose(build("ext.so", [caller, start + "(Tensor, Tensor, bool) {}"], *options), "own-code")
    assert finding["symbol"] == "_Z23my_grid_sampler_2d_cudaRKN2at6TensorES2_b"
    assert "defines `my_grid_sampler_2d_cuda(at::Tensor, at::Tensor, bool)`" in finding["explanation"]


def test_never_defined(build, diagnose):
    diagnose(build("ext.so", CALLS_HELPER, "-s"), "own-code", "unknown")


def test_defined_static(build, diagnose):
    path = build("ext.so", [CALLS_HELPER, 'extern "C" { [[gnu::used]] static void helper() {} }'])
    assert "static" in diagnose(path, "own-code", "unknown")["remedy"]


def test_a_stranger(build, diagnose):
    diagnose(build("ext.so", "namespace acme { void tick(); } void run() { acme::tick(); }"), "unknown")


def test_not_linked_with_its_neighbour(build, diagnose):
    build("libhelper.so", HELPER)
    assert "libhelper.so" in diagnose(build("ext.so", CALLS_HELPER), "not-linked", "unknown")["remedy"]


def test_not_linked_with_torch(build, diagnose):
    path = build("ext.so", PARSES_DEVICE, f"-D_GLIBCXX_USE_CXX11_ABI={TORCH_ABI}")
    assert "-lc10" in diagnose(path, "not-linked", "import-order")["remedy"]


def test_a_real_linkers_message(doctor):
    source = """
        namespace at { struct Tensor {}; }
        void nms_cuda(const at::Tensor&, const at::Tensor&, double);
        int main() { nms_cuda({}, {}, 0.5); }
    """
    result = subprocess.run(["c++", "-xc++", "-", "-o", os.devnull], input=source.encode(), capture_output=True)
    (finding,) = doctor(result.stderr)
    assert (finding["symbol"], finding["cause"]) == (
        "nms_cuda(at::Tensor const&, at::Tensor const&, double)",
        "not-linked",
    )


def test_another_torch(build, diagnose):
    finding = diagnose(build("ext.so", USES_REMOVED, *WITH_C10), "torch-version")
    assert finding["demangled"] == "at::UndefinedTensor::_singleton"


def test_a_dependency_built_for_another_torch(build, diagnose):
    build("libhelper.so", [HELPER, USES_REMOVED], *WITH_C10)
    finding = diagnose(build("ext.so", CALLS_HELPER, "-lhelper", "-Wl,-rpath,$ORIGIN"), "torch-version")
    assert finding["library"].endswith("/libhelper.so")


def test_the_other_abi(build, diagnose):
    path = build("ext.so", PARSES_DEVICE, f"-D_GLIBCXX_USE_CXX11_ABI={1 - TORCH_ABI}", *WITH_C10)
    assert f"-D_GLIBCXX_USE_CXX11_ABI={TORCH_ABI}" in diagnose(path, "cxx-abi")["remedy"]


def test_import_order(build, doctor):
    path = build("package/ext.so", PARSES_DEVICE, f"-D_GLIBCXX_USE_CXX11_ABI={TORCH_ABI}", *WITH_C10)
    ctypes.CDLL(str(path))
    alone = subprocess.run([sys.executable, "-c", f"import ctypes; ctypes.CDLL('{path}')"], capture_output=True)
    for given in (path, alone.stderr):
        assert [(each["symbol"], each["cause"]) for each in doctor(given)] == [("libc10.so", "import-order")]
    path.with_name("__init__.py").write_text("import torch\nfrom . import ext\n")
    assert doctor(path) == []


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("libcudart.so.9.0", "cuda-runtime" if torch.version.cuda else "cpu-only-build"),
        ("libcaffe2.so", "torch-version"),
        ("libpython3.6m.so.1.0", "system-library"),
        ("libacme.so.3", "system-library"),
    ],
)
def test_a_missing_library_hides_its_symbols(build, diagnose, name, cause):
    dependency = build("gone.so", 'extern "C" void cudaGone() {}', f"-Wl,-soname,{name}")
    path = build("ext.so", 'extern "C" void cudaGone(); void run() { cudaGone(); }', dependency)
    assert diagnose(path, cause)["symbol"] == name


def test_a_newer_cxx_runtime(build, diagnose, tmp_path):
    (tmp_path / "versions").write_text("GLIBCXX_3.4.999 { global: helper; };")
    newer = build("newer.so", HELPER, "-nostdlib", "-Wl,-soname,libstdc++.so.6,--version-script", tmp_path / "versions")
    assert diagnose(build("ext.so", CALLS_HELPER, newer), "system-library")["symbol"] == "GLIBCXX_3.4.999"


def test_another_python(build, doctor):
    assert [each["symbol"] for each in doctor(build("ext.cpython-36m-x86_64-linux-gnu.so", HELPER))] == ["cpython-36"]


def test_a_cuda_extension_beside_a_cpu_torch(build, machine, cpu_torch):
    path = build("ext.so", HELPER, build("gone.so", "", "-Wl,-soname,libc10_cuda.so"))
    search_path = os.pathsep.join([str(cpu_torch), os.environ.get("PYTHONPATH", "")])
    report = json.loads(machine.jitops("doctor", "--json", path, PYTHONPATH=search_path, PATH="").stdout)
    assert [(each["symbol"], each["cause"]) for each in report["findings"]] == [("libc10_cuda.so", "cpu-only-build")]


@pytest.mark.skipif(not torch.version.cuda, reason="needs a CUDA build of torch")
def test_a_cpu_extension_beside_a_cuda_torch(build, doctor):
    (finding,) = doctor(build("mmcv/_ext.so", 'const char* nms() { return "nms is not compiled with GPU support"; }'))
    assert finding["cause"] == "cpu-only-build"
    assert "jitops compat enable mmcv" in finding["remedy"]


def test_code_for_other_gpus(build, mock):
    images = b"".join(struct.pack("<H2xIQ12xI32x8x", kind, 64, 8, number) for kind, number in ((2, 70), (1, 90)))
    fatbin = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(images)) + images
    path = build("ext.so", f'[[gnu::section(".nv_fatbin")]] unsigned char code[] = {{{str(list(fatbin))[1:-1]}}};')
    report = json.loads(mock.jitops("doctor", "--json", path, MOCK_GPUS="61,75,86,90,120").stdout)
    assert [(each["symbol"], each["cause"]) for each in report["findings"]] == [
        ("sm_61", "gpu-arch"),
        ("sm_86", "gpu-arch"),
    ]
    assert "sm_70, compute_90" in report["findings"][1]["explanation"]
    assert '"8.6+PTX"' in report["findings"][1]["remedy"]


def test_code_for_tegra(build, mock):
    fatbin = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 32) + struct.pack("<H2xIQ12xI", 2, 32, 0, 87)
    path = build("ext.so", f'[[gnu::section(".nv_fatbin")]] unsigned char code[] = {{{str(list(fatbin))[1:-1]}}};')
    report = json.loads(mock.jitops("doctor", "--json", path, MOCK_GPUS="87,89").stdout)
    assert [each["symbol"] for each in report["findings"]] == ["sm_89"]


@pytest.mark.parametrize("helper_is_beside", ["link", "file"])
def test_origin_is_the_folder_of_a_symbolic_link(build, doctor, tmp_path, helper_is_beside):
    name = f"beside_{helper_is_beside}"  # this process keeps a library that it has once loaded
    helper = build(f"{helper_is_beside}/lib{name}.so", HELPER)
    real = build("file/ext.so", CALLS_HELPER, f"-L{helper.parent}", f"-l{name}", "-Wl,-rpath,$ORIGIN")
    (link := tmp_path / "link" / "ext.so").parent.mkdir(exist_ok=True)
    link.symlink_to(real)
    if helper_is_beside == "link":
        ctypes.CDLL(str(link))
        assert doctor(link) == []
    else:
        with pytest.raises(OSError, match=name):
            ctypes.CDLL(str(link))
        assert [each["symbol"] for each in doctor(link)] == [helper.name]


def test_a_sound_library_has_no_findings_and_is_not_run(build, doctor, tmp_path):
    source = f"""
        extern "C" {{ int creat(const char*, unsigned); void* PyLong_FromLong(long); [[gnu::weak]] void optional(); }}
        int witness = creat("{tmp_path / "ran"}", 0600);
        void* run() {{ optional(); return PyLong_FromLong(1); }}
    """
    path = build("ext.so", source)
    assert doctor(path) == []
    assert not (tmp_path / "ran").exists()
    ctypes.CDLL(str(path))
    assert (tmp_path / "ran").exists()


def test_the_installed_torchvision_is_sound(doctor):
    folder = Path(pytest.importorskip("torchvision").__file__).parent
    assert doctor(next(folder.glob("_C*.so"))) == []


def test_many_symbols_share_one_paragraph(build, capsys):
    source = "".join(f"namespace at {{ extern int gone{n}; }} int* p{n} = &at::gone{n};" for n in range(300))
    assert main(["doctor", str(build("ext.so", source))]) == 0
    output = capsys.readouterr().out
    assert output.count("remedy") == 1
    assert "and 294 more" in output


def test_files_that_are_not_for_this_loader(build, doctor, capsys):
    whole = build("ext.so", HELPER).read_bytes()
    (finding,) = doctor(whole[:18] + struct.pack("<H", 183) + whole[20:])
    assert "AARCH64" in finding["explanation"]
    assert main(["doctor", str(build("ext.o", HELPER, "-c"))]) == 1
    assert "no table of dynamic symbols" in capsys.readouterr().err


def test_truncated_files(build, doctor):
    whole = build("ext.so", HELPER).read_bytes()
    for size in (4, 20, 64, 1000, len(whole) // 2, len(whole) - 1):
        (finding,) = doctor(whole[:size])
        assert "cut short or damaged" in finding["explanation"]


def test_damaged_files_get_an_answer(build, tmp_path, capsys):
    whole, generator = build("ext.so", PARSES_DEVICE, *WITH_C10).read_bytes(), random.Random(0)
    for _ in range(150):
        damaged = bytearray(whole)
        for _ in range(20):
            damaged[generator.randrange(-2500, 2000)] = generator.randrange(256)
        (tmp_path / "damaged.so").write_bytes(damaged)
        status = main(["doctor", str(tmp_path / "damaged.so")])
        output, error = capsys.readouterr()
        assert output if status == 0 else "damaged.so" in error
