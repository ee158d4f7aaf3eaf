import pytest

pytestmark = pytest.mark.gpu


def test_cupy_arrays_on_cupys_stream_without_torch(machine):
    pytest.importorskip("cupy")
    machine.python("""
        import sys
        sys.modules["torch"] = None
        import cupy, numpy as np
        from jitops import ops

        random = np.random.default_rng(0)
        corner = random.random((40, 2), "f4") * 8
        host = [random.random((1, 16, 12, 12), "f4"), np.hstack([corner, corner + 3]), random.random(40, "f4")]

        def head(input, boxes, scores):
            keep = ops.batched_nms(boxes, scores, (scores * 100).astype("int32") % 2, 0.25)
            return ops.roi_align(input[:, ::-1], [boxes[keep]], 2, 1.0, 2, channels_last=True)

        arrays = [cupy.asarray(array) for array in host]
        assert type(head(*arrays)) is cupy.ndarray
        late = [cupy.zeros_like(array) for array in arrays]
        source = 'extern "C" __global__ void f() { for (auto t = clock64(); clock64() < t + 1e8;); }'
        sleep = cupy.RawKernel(source, "f")
        cupy.cuda.Device().synchronize()
        with cupy.cuda.Stream(non_blocking=True):
            sleep((1,), (1,), ())
            for destination, source in zip(late, arrays):
                destination[...] = source
            np.testing.assert_allclose(head(*late).get(), head(*host), rtol=1e-5)

        def rotated_head(input, boxes, scores):
            kept = boxes[ops.nms_rotated(boxes, scores, 0.25)]
            return ops.roi_align_rotated(input, [kept], 2).sum((1, 2, 3)) + ops.box_iou_rotated(kept, boxes).sum(1)

        host[1] = random.random((40, 5), "f4") * 8
        np.testing.assert_allclose(rotated_head(*map(cupy.asarray, host)).get(), rotated_head(*host), rtol=1e-5)
    """)
