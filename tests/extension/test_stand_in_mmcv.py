"""The mmcv stand-in builds the functions that it lacks from mmcv's own sources."""

import pytest
import torch

from support.building import share_cache
from support.environments import write_files
from support.stand_ins import mmcv_ops

pytestmark = pytest.mark.compiler

# An mmcv in miniature, with the real one's folders.
SOURCES = {
    "mmcv/__init__.py": "",
    "mmcv/ops/csrc/common/helper.hpp": "#include <torch/extension.h>\nint on_cpu();\nint on_cuda();\n",
    "mmcv/ops/csrc/common/cuda/value.cuh": "#ifdef MMCV_WITH_CUDA\n#define VALUE 20\n#endif\n",
    "mmcv/ops/csrc/pytorch/cpu/part.cpp": "#include <cassert>\nint on_cpu() { assert(false); return 1; }\n",
    "mmcv/ops/csrc/pytorch/cuda/part.cu": '#include "value.cuh"\nint on_cuda() { return VALUE; }\n',
    "mmcv/ops/csrc/pytorch/pybind.cpp": """\
#include "helper.hpp"
int total(int extra) { return on_cpu() + on_cuda() + extra; }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("total", &total, py::arg("extra"));
  m.def("nms", &total);
}
""",
}
START = """
    import sys, pytest, jitops.compat
    jitops.compat.install("mmcv")
    from mmcv import _ext
    from jitops.compat._modules import mmcv_ext
    total = _ext.total
    assert "jitops._build.builder" not in sys.modules
    with pytest.raises(NotImplementedError, match="^unheard_of: jitops' stand-in for mmcv._ext lacks this"):
        _ext.unheard_of()
"""


def test_a_missing_function_is_built_at_its_first_call(machine):
    write_files(machine.folder, SOURCES)
    share_cache(machine).python(f"{START}    assert total(extra=300) == 321 and _ext.nms is mmcv_ext.nms")


def test_without_a_compiler_or_sources_it_raises_by_name(machine):
    write_files(machine.folder, SOURCES)
    program = """
    with pytest.raises(NotImplementedError, match=r"^total: .* needs a C\\+\\+ compiler"):
        total(0)
    import shutil
    shutil.rmtree("mmcv/ops")
    with pytest.raises(NotImplementedError, match="^total: .* needs the real build"):
        total(0)
    """
    machine.python(START + program, CXX="no-such-c++")


@pytest.mark.slow
def test_mmcv_lites_own_sources():
    boxes = torch.tensor([[0.0, 0, 10, 10, 0.9], [50, 50, 60, 60, 0.8], [1, 1, 10, 10, 0.7]])
    assert [group.tolist() for group in mmcv_ops().nms_match(boxes, 0.5)] == [[0, 2], [1]]
