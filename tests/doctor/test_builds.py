"""Logs of failed builds, and of extensions that were never built. They are modelled on public reports."""

import json
import re
from pathlib import Path

import pytest

from jitops._doctor import project
from support.environments import write_files
from support.pastes import PASTES

LOGS = Path(__file__).parent / "logs"
REPORTS = {
    "no_toolkit": ("no-toolkit", "jitops install splatter==0.3"),
    "old_api": ("torch-version", "jitops install -e /srv/balls"),
    "load_failed": ("compiler", "jitops compat enable cpp_extension"),
}
NO_TOOLKIT = "\nOSError: CUDA_HOME environment variable is not set."
ANOTHER_TORCH = ": undefined symbol: _ZN2at15UndefinedTensor10_singletonE"
HERE = "jitops install ."
OWN_COMPILER = "pip install 'jitops[compiler]'"
LOAD = 'File "/env/site-packages/torch/utils/cpp_extension.py", line 9, in _jit_compile\n'


def first_command(finding):
    """None unless the remedy opens with one of jitops' ways out."""
    opening = re.match(r"(?:If the code is a PyTorch extension, r|R)un `([^`]*)`", finding["remedy"])
    return opening[1] if opening and "Without jitops: " in finding["remedy"] else None


@pytest.mark.parametrize("way", PASTES)
@pytest.mark.parametrize("report", REPORTS)
def test_builds_however_they_are_pasted(doctor, report, way):
    text = (LOGS / f"{report}.log").read_text("utf-8")
    (finding,) = doctor(text.encode("cp1252", "replace") if way == "gbk" else PASTES[way](text))
    assert (finding["cause"], first_command(finding)) == REPORTS[report]


# Each has the log, the first command that involves jitops, and words of the rest.
FAMILIES = {
    "no-toolkit": [
        ("/bin/sh: 1: :/usr/local/cuda-11.8/bin/nvcc: not found", HERE, "CUDA_HOME"),
        ("FileNotFoundError: [Errno 2] No such file or directory: '/usr/local/cuda/bin/nvcc'", HERE, "toolkit"),
        ("unable to execute 'nvcc': No such file or directory", HERE, "toolkit"),
        ("make.sh: line 4: nvcc: command not found", HERE, "toolkit"),
        ("sh: 1: cicc: not found", HERE, "toolkit"),
        (
            "raw = check_output([cuda_dir + '/bin/nvcc'])\nunsupported operand type(s) for +: 'NoneType' and 'str'",
            HERE,
            "",
        ),
        ("CUDAContextLight.h:7:10: fatal error: cusparse.h: No such file or directory", HERE, "only a part"),
        ("a.cpp:1:10: 致命错误：cuda_runtime_api.h：没有那个文件或目录", HERE, "only a part"),  # noqa: RUF001
        ("cuda_fp16.h:41:10: fatal error: 'nv/target' file not found", HERE, "only a part"),
        ("/usr/bin/ld: cannot find -lcudart\ncollect2: error: ld returned 1 exit status", HERE, "only a part"),
        ("CMake Error at CMakeLists.txt:3:\n No CMAKE_CUDA_COMPILER could be found.", None, "toolkit"),
    ],
    "cuda-runtime": [
        ("The detected CUDA version (12.4) mismatches the version that was used to compile", HERE, "CUDA_HOME"),
        ("a version of Cuda that does not match the version used to compile Pytorch binaries.", HERE, "toolkit"),
        ("nvcc fatal   : Value 'c++17' is not defined for option 'std'", HERE, "toolkit"),
        ('a.cu(9): error: identifier "__shfl_down" is undefined', HERE, "toolkit"),
        ("a.cu(3): error: texture is not a template", None, "CUDA 12 removed"),
    ],
    "compiler": [
        (
            "host_config.h:132:2: error: #error -- unsupported GNU version! gcc versions later than 11 are",
            HERE,
            "older",
        ),
        ("version of g++ (13.2.0) is greater than the maximum required version by CUDA 11.8.", HERE, "older g++"),
        ('/usr/include/stdlib.h(141): error: identifier "_Float32" is undefined', HERE, "older g++"),
        ("We need GCC 9: You're trying to build PyTorch with a too old version of GCC.", OWN_COMPILER, "CXX=ziglang"),
        ("c++: error: unrecognized command line option \u2018-std=c++17\u2019", OWN_COMPILER, "newer g++"),
        ("all.h:4:2: error: #error C++17 or later compatible compiler is required to use PyTorch.", HERE, "-std="),
        ("error: command 'x86_64-linux-gnu-gcc' failed: No such file or directory", OWN_COMPILER, "Install g++"),
        ("gcc: fatal error: cannot execute \u2018cc1plus\u2019: execvp: No such file or directory", OWN_COMPILER, ""),
        ("raster.h:24:22: error: \u2018uintptr_t\u2019 is not a member of \u2018std\u2019", HERE, "<cstdint>"),
        ('knn.cu(90): error: identifier "FLT_MAX" is undefined', HERE, "<cfloat>"),
        ("/e/torch/include/pybind11/cast.h:45:120: error: expected template-name before '<' token", HERE, "header"),
        ("error: Microsoft Visual C++ 14.0 or greater is required.", None, "Under WSL, run `jitops install .`"),
        ("fatal error C1189: #error:  -- unsupported Microsoft Visual Studio version!", None, "toolset"),
        ("UserWarning: Error checking compiler version for cl: [WinError 2]", None, "Build Tools"),
    ],
    "build-tool": [
        (
            "RuntimeError: Ninja is required to load C++ extensions",
            "jitops compat enable cpp_extension",
            "install ninja",
        ),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'ninja'", HERE, "install ninja"),
        ("python_headers.h:12:10: fatal error: Python.h: No such file or directory", HERE, "python3-dev"),
        ("ModuleNotFoundError: No module named 'pkg_resources'", None, "setuptools<70"),
    ],
    "torch-version": [
        ("a.cu:5:10: fatal error: THC/THC.h: No such file or directory", HERE, "THC"),
        ("a.cu(5): fatal error C1083: Cannot open include file: 'THC/THC.h': No such file or directory", None, "THC"),
        ('a.cu(5): error: identifier "THCudaCheck" is undefined', HERE, "C10_CUDA_CHECK"),
        ("a.cpp:9:1: error: 'THCudaTensor' does not name a type", None, "THC"),
        ("a.cpp:3:9: error: 'class at::Context' has no member named 'getTHCState'", HERE, "THC"),
        ('a.cu(7): error: namespace "at::cuda" has no member "getCurrentBlas"', HERE, "another version of torch"),
        (
            "a.cpp:3:9: error: cannot convert 'const at::DeprecatedTypeProperties' to 'c10::ScalarType'",
            HERE,
            "scalar_type",
        ),
        ("ImportError: torch.utils.ffi is deprecated. Please use cpp extensions instead.", None, "1.0 removed"),
        ("DLL load failed while importing _C: The specified procedure could not be found.", None, "undefined symbol"),
        ("ImportError: DLL load failed while importing _ext: 找不到指定的程序。", None, "undefined symbol"),
    ],
    "build-isolation": [
        ("Getting requirements to build wheel ... error\nNo module named 'torch'", HERE, "--no-build-isolation"),
        (
            "Failed to build `pts==1.2`\nThe build backend returned an error\nNo module named 'torch'",
            "jitops install pts==1.2",
            "",
        ),
        ("File \"setup.py\", line 2\nModuleNotFoundError: No module named 'torch'", None, "Install torch by itself"),
    ],
    "gpu-arch": [
        ("in _get_cuda_arch_flags\n    arch_list[-1] += '+PTX'\nIndexError: list", HERE, "TORCH_CUDA_ARCH_LIST"),
        ('Traceback:\nFile "setup.py", line 9\nRuntimeError: Found no NVIDIA driver', HERE, "sees no GPU"),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_35'", HERE, "-gencode"),
        ('a.cu(8): error: no instance of overloaded function "atomicAdd" matches', HERE, "TORCH_CUDA_ARCH_LIST"),
        (LOAD + "CUDA error: no kernel image is available", "jitops compat enable --replace cpp_extension", ""),
        ("sm_120 is not compatible with the current PyTorch\nno kernel image is available", None, "Install a torch"),
    ],
    "out-of-resources": [
        ("c++: fatal error: Killed signal terminated program cc1plus", HERE, "MAX_JOBS"),
        ("fatal error: error writing to /tmp/a.s: No space left on device", None, "TMPDIR"),
    ],
    "stale-lock": [
        (LOAD + "baton.wait()\nKeyboardInterrupt", "jitops compat enable --replace cpp_extension", "`lock`")
    ],
    "not-built": [
        (
            "/h/torch_extensions/a/a.so: cannot open shared object file",
            "jitops compat enable --replace cpp_extension",
            "",
        ),
        ('Setting up PyTorch plugin "blur_plugin"... Failed!', "jitops compat enable --replace cpp_extension", ""),
        ("RuntimeError: Error compiling objects for extension", HERE, "does not say why"),
        ("NameError: name '_C' is not defined", HERE, "swallow"),
        ("ImportError: cannot import name '_C' from 'detector' (unknown location)", HERE, "swallow"),
        ("ImportError: cannot import name 'iou3d_cuda' from partially initialized module 'pc.ops'", HERE, "swallow"),
        ("AttributeError: module 'pointops' has no attribute '_C'", HERE, "swallow"),
        ("ModuleNotFoundError: No module named 'selective_scan_cuda'", "jitops install mamba-ssm", ""),
        ("UserWarning: Failed to load custom C++ ops. Running on CPU mode Only!", HERE, "swallow"),
    ],
    "system-library": [
        ("a.h:3:10: fatal error: glm/glm.hpp: No such file or directory", None, "git submodule"),
        ("DLL load failed while importing _C: The specified module could not be found.", None, "Import torch first"),
    ],
    "own-code": [
        ("src/a.cu(12): error: expected a ';'\nninja: build stopped: subcommand failed.", None, "own source"),
        (
            'a.obj : error LNK2001: unresolved external symbol "long * __cdecl at::TensorBase::data_ptr<long>(void)"',
            None,
            "int64_t",
        ),
    ],
    "not-linked": [
        ('a.obj : error LNK2019: unresolved external symbol "void __cdecl blur(class at::Tensor)"', None, "")
    ],
    "package-version": [
        (
            "MMCV==2.2.0 is used but incompatible. Please install mmcv>=2.0.0rc4, <2.2.0.",
            "pip uninstall -y mmcv mmcv-full",
            "'mmcv-lite>=2.0.0rc4,<2.2.0'",
        ),
        ("MMCV==2.1.0 is used but incompatible. Please install mmcv>=1.3.17, <=1.8.0.", None, "mmcv-full"),
    ],
    "unknown": [
        ("UserWarning: Attempted to use ninja as the BuildExtension backend but we could not find ninja.", None, ""),
        ("No CUDA runtime is found, using CUDA_HOME='/usr/local/cuda'", None, ""),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'weights.h'", None, ""),
        ("cat: notes.h: No such file or directory", None, ""),
        ("ModuleNotFoundError: No module named 'torch'", None, ""),
        ("NameError: name 'np' is not defined", None, ""),
        ("AttributeError: module 'torch' has no attribute '_C'", None, ""),
    ],
}


@pytest.mark.parametrize(
    ("cause", "text", "command", "words"),
    [pytest.param(cause, *row, id=row[0][-50:]) for cause, rows in FAMILIES.items() for row in rows],
)
def test_families(doctor, cause, text, command, words):
    (finding,) = doctor(text)
    assert (finding["cause"], first_command(finding)) == (cause, command)
    assert words in f"{finding['explanation']} {finding['remedy']}"


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("Processing ./submodules/knn", "jitops install ./submodules/knn"),
        ("Obtaining file:///my%20ops", "jitops install -e '/my ops'"),
        ("Collecting git+https://example.org/a/ops.git@v2", "jitops install git+https://example.org/a/ops.git@v2"),
        ("Collecting ops@ git+https://example.org/o.git", "jitops install git+https://example.org/o.git"),
        ("Collecting a_b\nCollecting c\nERROR: Failed building wheel for a-b", "jitops install a_b"),
        ("Processing ./raster\nProcessing ./knn\nFailed building wheel for raster", "jitops install ./raster"),
        ("Processing /src\nCollecting c\nBuilding wheel for ops (setup.py) ... error", "jitops install /src"),
        ("Failed to build `ops @ file:///src/ops`", "jitops install /src/ops"),
        (f'File "/tmp/pip-install-k2/fast-ops_{"a" * 32}/setup.py"', "jitops install fast-ops"),
        ('process "/bin/sh -c pip install --no-build-isolation ./voxel" did not', "jitops install ./voxel"),
        ('running develop\nFile "/home/al/ops/setup.py", line 3', "jitops install -e /home/al/ops"),
        ("Processing /a;reboot", "jitops install '/a;reboot'"),
        ("ERROR: Failed building wheel for private_ops", HERE),  # on PyPI, that name may be a stranger's
        ("Collecting mmcv==2.1.0", "pip install mmcv-lite==2.1.0"),
        ("building 'MultiScaleDeformableAttention' extension", "jitops compat enable MultiScaleDeformableAttention"),
        ("Collecting environment information...", HERE),
        ("Collecting flash-attn", None),
        ("jitops: error: could not build ./ops", None),
    ],
)
def test_the_command_names_the_source(doctor, text, command):
    (finding,) = doctor(text + NO_TOOLKIT)
    assert first_command(finding) == command


def test_a_package_needs_more_than_its_stand_in(doctor):
    (finding,) = doctor("Obtaining file:///gd\nbuilding 'groundingdino._C' extension" + NO_TOOLKIT)
    assert first_command(finding) == "jitops install -e /gd"
    assert "`jitops compat enable groundingdino`" in finding["remedy"]


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        (None, "far-ops==1.0"),
        ({"url": "file:///src/far", "dir_info": {}}, "/src/far"),
        (
            {"url": "https://example.org/f", "vcs_info": {"vcs": "git", "commit_id": "c0"}},
            "git+https://example.org/f@c0",
        ),
    ],
)
def test_an_installed_package_is_built_from_where_it_came(doctor, tmp_path, monkeypatch, origin, source):
    files = {"METADATA": "Name: far-ops\nVersion: 1.0+cu118\n", "top_level.txt": "far", "INSTALLER": "pip\n"}
    write_files(tmp_path / "far_ops-1.0.dist-info", files | ({"direct_url.json": json.dumps(origin)} if origin else {}))
    monkeypatch.syspath_prepend(tmp_path)
    project._distributions.cache_clear()
    (finding,) = doctor(f"ImportError: /env/site-packages/far/_C.so{ANOTHER_TORCH}")
    assert first_command(finding) == f"jitops install {source}"


@pytest.mark.parametrize("library", ["torchvision/image.so", "torch/lib/libtorch_python.so", "flash_attn_2_cuda.so"])
def test_no_build_is_offered_that_would_fail(doctor, library):
    (finding,) = doctor(f"ImportError: /env/site-packages/{library}{ANOTHER_TORCH}")
    assert "jitops" not in finding["remedy"]


def test_a_module_that_was_built_in_place(doctor, tmp_path):
    write_files(tmp_path, {"setup.py": ""})
    for text in (
        f"{tmp_path}/far/_C.so{ANOTHER_TORCH}",
        f"cannot import name '_C' from 'far' ({tmp_path}/far/__init__.py)",
    ):
        (finding,) = doctor(text)
        assert first_command(finding) == f"jitops install -e {tmp_path}"
