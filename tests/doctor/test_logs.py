import json
import os
import random
import re
import string
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
import torch

from jitops._cli import main
from jitops._doctor import log, offers, paste
from jitops._doctor.findings import Cause
from jitops._doctor.installed import Torch
from jitops._doctor.symbols import Symbol
from jitops._doctor.wordings import CANNOT_OPEN, UNDEFINED_REFERENCE
from support.machine import ROOT
from support.pastes import PASTES, cut

LOGS = Path(__file__).parent / "logs"
NMS = "nms_cuda(at::Tensor const&, at::Tensor const&, double)"
ZEROS = (
    "_ZN2at4_ops5zeros4callEN3c108ArrayRefIlEENS2_8optionalINS2_10ScalarTypeEEENS5_INS2_6LayoutEEENS5_INS2_6DeviceEEE"
    "NS5_IbEE"
)
REPORTS = {
    "linkage": ("RROIAlignForwardLaucher", "own-code", "jitops compat enable rotated_roi"),
    "signature": ("_Z23my_grid_sampler_2d_cudaRKN2at6TensorES2_b", "own-code", "jitops.ops.grid_sample"),
    "linker": (NMS, "not-linked", "find_package(jitops)"),
    "linker_chinese": (NMS, "not-linked", "find_package(jitops)"),
    "removed": ("_ZN2at15UndefinedTensor10_singletonE", "torch-version", "jitops compat enable mmdet"),
    "changed": (ZEROS, "torch-version", "jitops compat enable mmcv"),
    "cpu_only": ("implementation for device cuda:0 not found", "cpu-only-build", "jitops compat enable mmcv"),
    "old_cuda": ("libcudart.so.9.2", "cuda-runtime" if torch.version.cuda else "cpu-only-build", "enable my_interp"),
}


def check(findings, report):
    symbol, cause, offer = REPORTS[report]
    assert [(each["symbol"], each["cause"]) for each in findings] == [(symbol, cause)]
    assert offer in findings[0]["remedy"]


@pytest.mark.parametrize("way", PASTES)
@pytest.mark.parametrize("report", REPORTS)
def test_reports_however_they_are_pasted(doctor, report, way):
    check(doctor(PASTES[way]((LOGS / f"{report}.log").read_text("utf-8"))), report)


@pytest.mark.parametrize("report", REPORTS)
def test_reports_in_terminals_of_every_width(doctor, report):
    for width in range(40, 140):
        check(doctor(cut((LOGS / f"{report}.log").read_text("utf-8"), width)), report)


def test_it_shows_what_torch_has_instead(doctor):
    (finding,) = doctor(LOGS / "changed.log")
    assert finding["demangled"].startswith("at::_ops::zeros::call(c10::ArrayRef<long>, c10::optional<")
    assert finding["library"] == "/env/lib/python3.8/site-packages/mmcv/_ext.cpython-38-x86_64-linux-gnu.so"
    assert f"{torch.__version__} has `at::_ops::zeros::call(c10::ArrayRef<c10::SymInt>, " in finding["explanation"]


@pytest.mark.parametrize("wording", UNDEFINED_REFERENCE)
def test_linkers_in_other_languages(doctor, wording):
    check(doctor("a.o:(.text+0x1): " + wording.format(f"«\xa0{NMS}\xa0»") + "\n"), "linker")


def test_words_in_an_old_encoding_get_a_note(tmp_path, capsys):
    (tmp_path / "log").write_bytes(f"a.o:(.text+0x1): неопределённая ссылка на `{NMS}'".encode("cp1251"))
    assert main(["doctor", "--json", str(tmp_path / "log")]) == 0
    report = json.loads(capsys.readouterr().out)
    check(report["findings"], "linker")
    assert "iconv" in report["notes"][0]


@pytest.mark.parametrize("wording", CANNOT_OPEN)
def test_loaders_in_other_languages(doctor, wording):
    assert [each["cause"] for each in doctor(f"ImportError: libc10.so: {wording}")] == ["import-order"]


NEW_STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
STRINGS = ("std::string", NEW_STRING) if torch.compiled_with_cxx11_abi() else (NEW_STRING, "std::string")
BASE_36 = string.digits + string.ascii_uppercase
LOADING = "ImportError: /a/ext.so: undefined symbol: "


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"undefined reference to `c10::Device::Device({STRINGS[0]} const&)'", "cxx-abi"),
        (f"undefined reference to `c10::Device::Device({STRINGS[1]} const&)'", "not-linked"),
        (f"undefined reference to `c10::Device::Device({STRINGS[0]} const&, int)'", "torch-version"),
        ("undefined reference to `float* at::TensorBase::data_ptr<float>() const'", "not-linked"),
        ("undefined reference to `vtable for c10::Error'", "not-linked"),
        (f"undefined reference to {NMS}", "not-linked"),
        (f"ld.lld: error: undefined symbol: {NMS}\n>>> referenced by main.cpp", "not-linked"),
        ("nvlink error   : Undefined reference to '_Z5blendff' in 'a.o'", "not-linked"),
        ("undefined reference to symbol 'cudaFree'", "not-linked"),
        ("/t/libtorch_cuda.so: undefined reference to `cudaGraphLaunch@libcudart.so.11.0'", "cuda-runtime"),
        (LOADING + "THPVariableClass", "import-order"),
        (LOADING + "THCudaTensor_data", "torch-version" if torch.version.cuda else "cpu-only-build"),
        (LOADING + "at::UndefinedTensor::_singleton", "torch-version"),
        (LOADING + "__cudaPopCallConfiguration", "cuda-runtime"),
        (LOADING + "__cudaRegisterLinkedBinary_38_tmpxft_nms_cpp1_ii", "not-linked"),
        (LOADING + "_ZN2cv3MatC1Ev", "not-linked"),
        (LOADING + "_ZSt28__throw_bad_array_new_lengthv", "system-library"),
        (LOADING + "_PyGen_Send", "system-library"),
        (LOADING + "delete_kernel", "own-code"),
        (LOADING + "frobnicate", "unknown"),
        (LOADING + "_ZN2at4_ops5zeros4ca", "unknown"),
        (LOADING + "_Z1f" + "P" * 5000 + "i", "unknown"),
        (LOADING + "_Z1f1pIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in BASE_36), "unknown"),  # 2**36 long
        ("/t/libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent", "system-library"),
        ("/t/libtorch_python.so: undefined symbol: _ZN2at15UndefinedTensor10_singletonE", "torch-version"),
        ("libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, version libnvJitLink.so.12", "cuda-runtime"),
        ("libcublas.so.11: symbol cublasLtGetVersion version libcublasLt.so.11 not defined in file x", "cuda-runtime"),
        ("_ZN2at15UndefinedTensor10_singletonE\n", "torch-version"),
        ("ImportError: libcaffe2.so: cannot open shared object file", "torch-version"),
        ("Starting\nlibc10.so: cannot open shared object file", "import-order"),
        ("OSError: libcuda.so.1: cannot open shared object file", "cuda-runtime"),
        ("ImportError: libGL.so.1: cannot open shared object file", "system-library"),
        ("/c/libstdc++.so.6: version `GLIBCXX_3.4.30' not found (required by /a/ext.so)", "system-library"),
        ("ImportError: /a/ext.so: file too short", "unknown"),
        ("CUDA error: no kernel image is available for execution on the device", "gpu-arch"),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_86'", "gpu-arch"),
        ("RuntimeError: Not compiled with GPU support", "cpu-only-build"),
        ("AssertionError: Torch not compiled with CUDA enabled", "cpu-only-build"),
        ("CUDA driver version is insufficient for CUDA runtime version", "cuda-runtime"),
    ],
    ids=lambda value: value[-60:],
)
def test_causes(doctor, text, cause):
    (finding,) = doctor(text)
    assert finding["cause"] == cause
    assert finding["symbol"]


@pytest.mark.parametrize(
    ("text", "offer"),
    [
        ("RuntimeError: operator torchvision::nms does not exist", "`jitops compat enable torchvision`"),
        ("ModuleNotFoundError: No module named 'mmcv._ext'", "`jitops compat enable mmcv`"),
        ("No module named 'MultiScaleDeformableAttention'", "`jitops compat enable MultiScaleDeformableAttention`"),
        ("File \"/g/groundingdino/models/ms_deform_attn.py\"\nname '_C' is not defined", "enable groundingdino`"),
        ('File "/e/mmcv/ops/nms.py", line 2\nno kernel image is available', "`jitops compat enable --replace mmcv`"),
        (LOADING + "PSROIPoolForwardLauncher", "`jitops.ops.ps_roi_pool`"),
        (LOADING + "voxelize_kernel", "`jitops.load`"),
        ("error in ms_deformable_im2col_cuda: no kernel image is available", "--replace MultiScaleDeformableAttention"),
        ("/e/torchvision/image.so: undefined symbol: _ZN2at15UndefinedTensor10_singletonE", None),
        ("/e/libtorch_cuda.so: undefined symbol: ncclCommRegister", None),
        (LOADING + "_ZN2at6native12grid_samplerEv", None),
    ],
)
def test_it_offers_only_what_would_help(doctor, text, offer):
    (finding,) = doctor(text)
    assert offer in finding["remedy"] if offer else not re.search(r"jitops\.ops|enable (?!cpp_)", finding["remedy"])


def test_torchs_exports_are_recognised_as_a_linker_spells_them(doctor):
    exports = sorted(text for text in Torch.find().exports.homes if re.match("_Z(T[VI])?NK?(2at|3c10|5torch)", text))
    names = {Symbol(text).readable for text in random.Random(0).sample(exports, 500)}
    findings = doctor("".join(f"a.o: undefined reference to `{name}'\n" for name in names))
    assert {each["symbol"] for each in findings if "exports it" in each["explanation"]} == names


def test_the_manual_lists_every_stand_in_and_cause():
    manual = (ROOT / "docs" / "troubleshooting.md").read_text()
    assert [name for name in (*offers.STAND_INS, *get_args(Cause)) if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("text", ["hello", "No module named 'yaml'", "I get an undefined reference to something."])
def test_it_says_when_it_cannot_tell(doctor, text):
    assert [(each["symbol"], each["cause"]) for each in doctor(text)] == [("", "unknown")]


def test_several_errors_in_one_log(doctor):
    findings = doctor("".join((LOGS / f"{name}.log").read_text("utf-8") for name in ("signature", "linker_chinese")))
    assert [each["library"][-12:] for each in findings] == ["linux-gnu.so", "/libheads.so"]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "is empty"),
        (random.Random(0).randbytes(5000), "neither a Linux library"),
        (bytes(5000), "neither a Linux library"),
        (b"PK\3\4rest of a wheel", "unpack it"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (None, "No such file"),
    ],
    ids=["empty", "noise", "zeros", "wheel", "pointer", "absent"],
)
def test_other_input_is_refused_by_name(tmp_path, capsys, contents, message):
    if contents is not None:
        (tmp_path / "ext.so").write_bytes(contents)
    assert main(["doctor", str(tmp_path / "ext.so")]) == 1
    assert message in capsys.readouterr().err


def test_the_end_of_a_huge_log_is_examined(tmp_path, capsys):
    with (tmp_path / "huge.log").open("wb") as file:
        file.write(b"x" * (40 << 20) + b"\n" + (LOGS / "removed.log").read_bytes())
    assert main(["doctor", "--json", file.name]) == 0
    report = json.loads(capsys.readouterr().out)
    check(report["findings"], "removed")
    assert report["notes"] == ["Only the log's last 32 MiB were examined."]


def test_without_torch_it_does_not_guess():
    for text in (LOADING + ZEROS, "libc10.so: cannot open shared object file"):
        (finding,) = log.examine(paste.Paste(text, []), None).findings
        assert finding.cause == "unknown"
        assert "no torch to compare with" in finding.explanation


def test_standard_input_with_no_tools_and_a_torch_that_cannot_be_imported(cpu_torch):
    search_path = os.pathsep.join([str(cpu_torch), os.environ.get("PYTHONPATH", "")])
    output = subprocess.run(
        [sys.executable, "-m", "jitops", "doctor", "-"],
        input=LOADING + "_ZN3c104cuda20getCurrentCUDAStreamEa\nlibc10_cuda.so: cannot open shared object file",
        env=os.environ | {"PATH": "", "PYTHONPATH": search_path, "COLUMNS": "120"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert "problem  c10::cuda::getCurrentCUDAStream(signed char)\nin       /a/ext.so\n" in output
    assert output.count("cause    cpu-only-build") == output.count("(torch 2.5.1+cpu)") == 2
