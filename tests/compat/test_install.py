"""When `compat.install` steps in, and what it leaves alone."""

from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec

import pytest

from jitops import compat, ops
from jitops._doctor import offers
from jitops.compat._table import STAND_INS
from support.environments import notices, write_files

SUFFIX = EXTENSION_SUFFIXES[0]


def test_the_doctor_offers_every_stand_in_and_only_what_exists():
    assert offers.STAND_INS.keys() == STAND_INS.keys() - {"cpp_extension", "transformers"}
    assert offers.OPERATORS.keys() <= set(ops.__all__)
    for name, modules in STAND_INS.items():
        for module, file in modules.items():
            assert module.partition(".")[0] == name == offers.stand_in_for(module)
            assert find_spec(f"jitops.compat._modules.{file}")


@pytest.mark.parametrize("name", ["mmcv._ext", ["mmcv"]])
def test_an_unknown_name_is_refused(name):
    with pytest.raises(ValueError, match=r"no stand-in named .*; choose from my_interp, "):
        compat.install("my_interp", name)


def test_missing_and_broken_modules_get_stand_ins(machine):
    files = {
        "my_interp/setup.py": "",  # its sources, never built
        f"rotated_roi{SUFFIX}": "not a library",
        "MultiScaleDeformableAttention.py": "raise ImportError('undefined symbol: from_an_egg')",
        "mmdet/__init__.py": "",
        "mmdet/ops/nms/__init__.py": "from . import nms_cpu, nms_cuda",
        "groundingdino/__init__.py": "",
    }
    write_files(machine.folder, files)
    process = machine.python("""
        import importlib.util, sys, warnings
        import pytest, torch, jitops.compat
        with pytest.raises(ImportError):
            import rotated_roi
        warnings.simplefilter("error")

        jitops.compat.install("my_interp", "rotated_roi", "MultiScaleDeformableAttention", "mmdet")
        assert importlib.util.find_spec("my_interp").loader and "my_interp" not in sys.modules
        import my_interp, rotated_roi, MultiScaleDeformableAttention as attention, mmdet.ops.nms
        points = torch.tensor([[[[0.0, 0], [4, 8]]]])
        assert my_interp.run(points, torch.tensor([2.0]), 0).flatten().tolist() == [1, 2]
        assert rotated_roi.roi_align_rotated_forward and attention.ms_deform_attn_backward
        assert mmdet.ops.nms.nms_cpu.nms(torch.tensor([[0.0, 0, 4, 4, 0.5], [0, 0, 4, 4, 0.9]]), 0.5).tolist() == [1]
        importlib.reload(my_interp)

        with pytest.raises(ImportError):
            import groundingdino._C
        jitops.compat.install()
        import groundingdino._C
        with pytest.raises(ModuleNotFoundError):
            import mmdet.ops.nms.other
    """)
    said = notices(process)
    reasons = ["not installed", f"rotated_roi{SUFFIX}", "from_an_egg", "nms_cpu", "groundingdino._C"]
    assert [reason in line for reason, line in zip(reasons, said, strict=True)] == [True] * 5


def test_working_modules_are_left_alone_unless_replaced(machine):
    files = {
        "my_interp.py": "import sys; assert 'torch' in sys.modules; run = extra = 'theirs'",
        "rotated_roi.py": "roi_align_rotated_forward = 'theirs'",
        "MultiScaleDeformableAttention.py": "raise ZeroDivisionError",
        "mmdet/__init__.py": "",
        "mmdet/ops/dcn/deform_conv_cuda.py": "forward = 'theirs'",
    }
    write_files(machine.folder, files)
    process = machine.python("""
        import pytest
        from jitops import compat
        compat.install()
        import my_interp
        assert my_interp.run == "theirs" and type(my_interp.__loader__).__name__ == "SourceFileLoader"
        with pytest.raises(ZeroDivisionError):
            import MultiScaleDeformableAttention

        compat.install(replace=True)
        compat.install()
        import rotated_roi
        from mmdet.ops.dcn import deform_conv_cuda
        assert callable(my_interp.run) and callable(rotated_roi.roi_align_rotated_forward)
        assert my_interp.extra == deform_conv_cuda.forward == "theirs"
    """)
    assert notices(process) == [f"jitops: replacing the operators of {name}" for name in ("my_interp", "rotated_roi")]


def test_a_cpu_only_mmcv_gets_a_cuda_side(machine, device):
    extension = "def get_compiling_cuda_version(): return 'not available'\ndef nms(*_, **__): return 'theirs'"
    write_files(machine.folder, {"mmcv/__init__.py": "", "mmcv/_ext.py": extension})
    process = machine.python(f"""
        import torch
        from jitops import compat
        compat.install()
        from mmcv import _ext
        boxes, scores = torch.tensor([[0.0, 0, 4, 4]] * 2), torch.tensor([0.5, 0.9])
        assert _ext.nms(boxes, scores, iou_threshold=0.5, offset=0) == "theirs"
        class Threshold(float):
            is_cuda = {device == "cpu"}  # with no GPU, this is what sends the call to the CUDA side
        boxes, scores = boxes.to({device!r}), scores.to({device!r})
        assert _ext.nms(boxes, scores, iou_threshold=Threshold(0.5), offset=0).tolist() == [1]
    """)
    (notice,) = notices(process)
    assert "built without CUDA" in notice


def test_replacing_fuses_the_batched_nms_of_mmcv(machine, device):
    if not find_spec("mmcv"):
        pytest.skip("mmcv-lite is not installed")
    machine.python(f"""
        import torch
        from jitops import compat
        compat.install("mmcv", replace=True)
        from mmcv.ops import batched_nms
        from support import vision
        boxes, scores = vision.scored_boxes({device!r})
        labels = torch.arange(len(boxes), device={device!r}) % 5
        fused = [{{}}, dict(type="nms", split_thr=10), dict(max_num=7), dict(score_threshold=0.6)]
        for options in [*fused, dict(class_agnostic=True), dict(offset=1), dict(type="soft_nms")]:
            arguments = (boxes, scores, labels, dict(iou_threshold=0.4, **options))
            torch.testing.assert_close(batched_nms(*arguments), batched_nms.__wrapped__(*arguments), rtol=0, atol=0)
            with vision.recorded_operators() as names:
                if options.get("type") != "soft_nms":
                    batched_nms(*arguments)
            assert ("jitops::batched_nms" in names) == (options in fused)
        assert len(batched_nms(boxes, scores, labels, None)[1]) == len(boxes)
    """)
