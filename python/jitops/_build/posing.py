"""A toolkit and a GPU for a `setup.py` to find. Many leave out their CUDA code, without a word, if they see none."""

import json
import os
import types
from pathlib import Path
from typing import Any

from jitops._build import installed_torch, store

_CUDA_OF_THE_SHIMS = "12.0"
_MARK = "made-by-jitops"
_NVCC = """\
#!/bin/sh
case "$*" in
  -V | --version)
    echo "nvcc: jitops' stand-in for the NVIDIA (R) Cuda compiler driver"
    echo "It answers questions about its version, and compiles nothing"
    echo "Built on no date"
    echo "Cuda compilation tools, release {version}, V{version}.0"
    echo "Build cuda_{version}.r{version}/compiler.0_0";;
  *)
    echo "jitops: error: this build runs nvcc itself. jitops builds only what goes through" \\
      "torch.utils.cpp_extension, so it needs the real CUDA toolkit" >&2
    exit 1;;
esac
"""


def cuda_version() -> str:
    return installed_torch.cuda_version() or _CUDA_OF_THE_SHIMS


def toolkit() -> Path:
    """A folder to serve as CUDA_HOME."""
    version = cuda_version()
    home = store.writable_folder() / f"cuda-{version}"
    if not (home / "bin" / "nvcc").exists():
        files = {
            _MARK: "This is no real toolkit. jitops made it for setup.py files to find.\n",
            "version.txt": f"CUDA Version {version}.0\n",
            "version.json": json.dumps({"cuda": {"version": f"{version}.0"}}),
            "bin/nvcc": _NVCC.format(version=version),  # last, since it marks the folder as whole
        }
        for folder in ("include", "lib64"):
            (home / folder).mkdir(parents=True, exist_ok=True)
        with store.scratch_folder() as scratch:
            for name, text in files.items():
                (scratch / "file").write_text(text, "ascii")
                (scratch / "file").chmod(0o755)
                store.publish(scratch / "file", home / name)
    return home


def is_real_toolkit(home: str | None) -> bool:
    """A `setup.py` hands ours on to the processes that it starts."""
    return home is not None and Path(home, "bin", "nvcc").exists() and not Path(home, _MARK).exists()


def toolkit_variables() -> dict[str, str]:
    home = toolkit()
    search_path = os.pathsep.join([str(home / "bin"), os.environ.get("PATH", os.defpath)])
    return {"CUDA_HOME": str(home), "CUDA_PATH": str(home), "PATH": search_path}


def show_gpu(torch: Any) -> None:
    """Only the answers to questions change. Nothing can run on this GPU."""
    if torch.cuda.is_available():
        return
    # Every toolkit since 11.0 knows this architecture, and it is new enough for any extension.
    gpu = types.SimpleNamespace(name="no GPU", major=8, minor=0, total_memory=40 << 30, multi_processor_count=108)
    answers = {
        "is_available": True,
        "device_count": 1,
        "current_device": 0,
        "get_arch_list": ["sm_80"],
        "get_device_capability": (gpu.major, gpu.minor),
        "get_device_name": gpu.name,
        "get_device_properties": gpu,
    }
    for name, answer in answers.items():
        setattr(torch.cuda, name, lambda *_arguments, _answer=answer, **_keywords: _answer)
    torch.version.cuda = cuda_version()
