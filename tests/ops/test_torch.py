"""The operators as PyTorch's own machinery sees them."""

import threading

import pytest
import torch
import torchvision
from torch.fx.experimental.proxy_tensor import make_fx

from jitops import ops


def inputs(device="cpu", count=9, width=12):
    corner = torch.rand(count, 2) * 6
    boxes = torch.cat([corner, corner + 1 + torch.rand(count, 2) * 4], 1)
    return [tensor.to(device) for tensor in (torch.randn(1, 16, 10, width), boxes, torch.rand(count))]


class Head(torch.nn.Module):
    def __init__(self, library=ops):
        super().__init__()
        self.nms, self.roi_align = library.nms, library.roi_align

    def forward(self, input, boxes, scores):
        rois = torch.nn.functional.pad(boxes[self.nms(boxes, scores, 0.25)], (1, 0))
        return self.roi_align(input, rois, 2, 1.0, 2, True)


def assert_like_torchvision(head, arguments):
    torch.testing.assert_close(head(*arguments), Head(torchvision.ops)(*arguments))


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize("takes_max", [False, True])
def test_opcheck_roi_align(device, channels_last, takes_max):
    input, boxes, _ = inputs(device)
    rois = torch.nn.functional.pad(boxes, (1, 0))
    settings = (1.0, 2, True, channels_last, input.clone() if takes_max else None)
    grad = torch.randn(9, 16, 2, 3, device=device, requires_grad=True)
    torch.library.opcheck(torch.ops.jitops.roi_align, (input.requires_grad_(), rois, 2, 3, *settings))
    torch.library.opcheck(torch.ops.jitops.roi_align_backward, (grad, rois, 1, 10, 12, *settings))


def test_opcheck_nms(device):
    _, boxes, scores = inputs(device)
    labels = torch.arange(9, device=device) % 2
    torch.library.opcheck(torch.ops.jitops.nms, (boxes.requires_grad_(), scores, 0.25))
    torch.library.opcheck(torch.ops.jitops.batched_nms, (boxes, scores, labels, 0.25))
    torch.library.opcheck(torch.ops.jitops.nms_padded, (boxes, scores, 0.25, 5, labels))


def test_compile_with_dynamic_shapes(device):
    torch.compiler.reset()
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        head = torch.compile(Head(), fullgraph=True, dynamic=True, backend="aot_eager")
        for count, width in ((9, 12), (14, 17)):
            input, *rest = inputs(device, count, width)
            input.requires_grad_()
            outputs = [each(input, *rest) for each in (head, Head(torchvision.ops))]
            torch.testing.assert_close(*outputs)
            torch.testing.assert_close(*(torch.autograd.grad(output.square().sum(), input) for output in outputs))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize(
    "capture",
    [
        lambda arguments: torch.export.export(Head(), tuple(arguments)).module(),
        lambda arguments: make_fx(Head())(*arguments),
        lambda arguments: torch.fx.symbolic_trace(Head()),
        lambda arguments: torch.jit.trace(Head(), tuple(arguments)),
    ],
    ids=["export", "make_fx", "fx", "jit.trace"],
)
def test_tracers_see_the_operators(capture):
    traced = capture(inputs())
    assert "jitops.roi_align" in traced.code
    assert "jitops.nms" in traced.code
    assert_like_torchvision(traced, inputs())


@pytest.mark.parametrize("imports", ["import torch; from jitops import ops", "from jitops import ops; import torch"])
def test_either_import_order(machine, imports):
    machine.python(f"""
        import importlib.util
        importlib.util.find_spec("torch")
        {imports}
        pool = torch.compile(lambda x, b: ops.roi_align(x, [b], 2), fullgraph=True, backend="aot_eager")
        input = torch.ones(1, 1, 4, 4, requires_grad=True)
        pool(input, torch.tensor([[0.0, 0, 2, 2]])).sum().backward()
        assert input.grad.sum() == 4 and not torch.cuda.is_initialized()
        assert type(torch.__spec__.loader).__name__ == "SourceFileLoader"
        for bad in (lambda: ops.nms(input, input, 0.5), lambda: torch.ones(2) @ torch.ones(3)) * 3:
            try:
                bad()
            except (ValueError, RuntimeError):
                continue
            raise SystemExit("no error")
    """)


def test_unusual_tensors():
    input, boxes, _ = inputs()
    expected = ops.roi_align(input, [boxes], 2)

    class Tagged(torch.Tensor):
        pass

    assert torch.equal(ops.roi_align(input._neg_view(), [boxes], 2), -expected)
    assert not ops.roi_align(torch._efficientzerotensor(input.shape), [boxes], 2).any()
    assert ops.roi_align(input.to("meta"), [boxes.to("meta")], 2).shape == expected.shape
    assert type(ops.roi_align(input.as_subclass(Tagged), [boxes], 2)) is Tagged
    assert ops.roi_align(torch.nn.Parameter(input), [boxes], 2).requires_grad
    with torch.inference_mode():
        assert torch.equal(ops.roi_align(input, [boxes], 2), expected)


def test_forward_mode_is_refused_not_zero():
    rotated = torch.rand(3, 5)
    with pytest.raises(NotImplementedError, match="box_iou_rotated: forward-mode"):
        torch.func.jvp(ops.box_iou_rotated, (rotated, rotated), (rotated, rotated))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_autocast_changes_nothing(device, dtype):
    input, boxes, _ = inputs(device)
    input = input.to(dtype).requires_grad_()
    with torch.autocast(device, torch.bfloat16):
        output = ops.roi_align(input, [boxes], 2)
    assert output.dtype == dtype
    assert torch.equal(output, ops.roi_align(input, [boxes], 2))


@pytest.mark.gpu
def test_the_current_stream_orders_the_work():
    input, boxes, scores = inputs("cuda")
    expected = Head()(input, boxes, scores)
    late = [torch.zeros_like(tensor) for tensor in (input, boxes)]
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(50_000_000)
        late[1].copy_(boxes)
        kept = boxes[ops.nms(late[1], scores, 0.25)]
        torch.cuda._sleep(50_000_000)
        late[0].copy_(input)
        assert torch.equal(ops.roi_align(late[0], [kept], 2, 1.0, 2, True), expected)


@pytest.mark.gpu
def test_a_thread_with_no_context():
    arguments, results = inputs("cuda"), []
    expected = Head()(*arguments)
    thread = threading.Thread(target=lambda: results.append(Head()(*arguments)))
    thread.start()
    thread.join()
    assert torch.equal(results[0], expected)


@pytest.mark.gpu
def test_first_call_inside_graph_capture(machine):
    result = machine.python("""
        import torch
        from jitops import ops
        input = torch.zeros(1, 16, 8, 8, device="cuda", requires_grad=True)
        rois, grad = torch.tensor([[0.0, 1, 1, 5, 5]], device="cuda"), torch.zeros(1, 16, 2, 2, device="cuda")
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            output = ops.roi_align(input, rois, 2)
            (grad_input,) = torch.autograd.grad(output, input, grad)
            levels = ops.multiscale_roi_align([input, input], rois, 2, [1.0, 0.5])
            keep, count = ops.nms_padded(rois[:, 1:].repeat(2, 1), input[0, :2, 0, 0], 0.5, 3)
            try:
                ops.nms(rois[:, 1:], rois[:, 0], 0.5)
            except ValueError as error:
                print(error)
        input.data.fill_(3), grad.fill_(1)
        graph.replay()
        assert output.eq(3).all() and levels.eq(3).all() and grad_input.sum() == 64
        assert (keep.tolist(), count.item()) == ([0, -1, -1], 1)
        input.data[0, 1] = 4
        graph.replay()
        assert keep.tolist() == [1, -1, -1]
    """)
    assert "a CUDA graph cannot capture" in result.stdout
    assert "compiled: roi_align::" in result.stderr


@pytest.mark.gpu
def test_out_of_memory_is_torchs_own_error():
    input, boxes, scores = inputs("cuda")
    with pytest.raises(torch.cuda.OutOfMemoryError):
        ops.roi_align(input, [boxes.repeat(4, 1)], 16384)
    assert_like_torchvision(Head(), (input, boxes, scores))
