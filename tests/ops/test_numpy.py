import numpy as np
import pytest
import torch
import torchvision

from jitops import ops

INPUT = np.random.default_rng(0).normal(size=(2, 3, 9, 10))
ROIS = np.array([[0, 1.5, 1, 8, 7.25], [1, 0, 2, 5.5, 8]])


def expected(input, rois):
    return torchvision.ops.roi_align(torch.tensor(input.copy()).double(), torch.tensor(rois), 3).numpy()


@pytest.mark.parametrize(("dtype", "atol"), [("float16", 1e-3), ("float32", 1e-6), ("float64", 1e-12)])
@pytest.mark.parametrize("channels_last", [False, True])
def test_arrays_in_and_out(dtype, atol, channels_last):
    input = INPUT.astype(dtype)
    output = ops.roi_align(input, ROIS, np.int64(3), np.float32(1), channels_last=np.bool_(channels_last))
    assert (type(output), output.dtype) == (np.ndarray, dtype)
    assert (output.transpose(0, 2, 3, 1) if channels_last else output).flags.c_contiguous
    np.testing.assert_allclose(output, expected(input, ROIS), atol=atol)


@pytest.mark.parametrize("input", [INPUT[:, ::-1, :, ::-1], np.broadcast_to(INPUT[:1, :1], INPUT.shape)])
def test_negative_and_zero_strides(input):
    np.testing.assert_allclose(ops.roi_align(input, ROIS, 3), expected(input, ROIS))


def test_boxes_as_a_list():
    np.testing.assert_allclose(ops.roi_align(INPUT, [ROIS[:1, 1:], ROIS[1:, 1:]], 3), expected(INPUT, ROIS))


def test_nms():
    boxes = np.array([[0.0, 0, 4, 4], [0, 0, 4, 5], [9, 9, 10, 10]])
    assert ops.nms(boxes, np.array([0.5, 0.9, 0.1]), 0.5).tolist() == [1, 2]
    assert ops.nms(boxes[:0], np.zeros(0), 0.5).shape == (0,)


def test_memory_that_cannot_be_read_as_it_lies():
    with pytest.raises(TypeError, match="input has the unsupported dtype >f8"):
        ops.roi_align(INPUT.astype(">f8"), ROIS, 3)
    with pytest.raises(ValueError, match="scores has strides that are not whole elements"):
        ops.nms(ROIS[:, 1:], np.zeros(2, "f8,u1")["f0"], 0.5)
    with pytest.raises(ValueError, match="scores is not aligned"):
        ops.nms(ROIS[:, 1:], np.zeros(17, "u1")[1:].view("f8"), 0.5)


def test_torch_is_not_needed(machine):
    machine.python("""
        import sys
        sys.modules["torch"] = None
        import numpy as np
        from jitops import ops
        assert ops.roi_align(np.ones((1, 1, 4, 4)), np.array([[0.0, 0, 0, 2, 2]]), 1).item() == 1
    """)
