"""`jitops emulate`. The tests marked `gpu` state what CUDA tensors do, so they must pass on a real GPU too."""

import copy
import io
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, TensorDataset

import jitops
from jitops import ops
from support import emulated

gpu = pytest.mark.gpu
only_emulated = pytest.mark.skipif(not emulated.is_emulated, reason="a limit of the emulation")


def assert_on_gpu(*tensors):
    for tensor in tensors:
        assert (tensor.is_cuda, tensor.is_cpu, tensor.get_device()) == (True, False, 0)
        assert tensor.device == torch.device("cuda:0")


def assert_on_cpu(*tensors):
    for tensor in tensors:
        assert (tensor.is_cuda, tensor.is_cpu, tensor.get_device()) == (False, True, -1)
        assert tensor.device == torch.device("cpu")


def filled_by_default_device(x):
    with torch.device("cuda"):
        return torch.tensor(x.tolist()) * torch.ones(3)


WAYS_THERE = {
    "cuda": lambda x: x.cuda(),
    "cuda(0)": lambda x: x.cuda(0, non_blocking=True),
    "to": lambda x: x.to("cuda"),
    "to(0)": lambda x: x.to(0),
    "to(device=)": lambda x: x.double().to(device=torch.device(0), dtype=torch.float32),
    "to(tensor)": lambda x: x.to(torch.empty(0, device="cuda")),
    "type_as": lambda x: x.type_as(torch.empty(1, device=0)),
    "tensor": lambda x: torch.tensor(x.tolist(), device="cuda:0"),
    "as_tensor": lambda x: torch.as_tensor(x.numpy(), device="cuda"),
    "like": lambda x: torch.zeros_like(x, device="cuda").copy_(x),
    "new": lambda x: x.cuda().new(x.tolist()),
    "new_tensor": lambda x: x.cuda().new_tensor(x.tolist()),
    "legacy": lambda x: torch.cuda.FloatTensor(x.tolist()),
    "legacy sizes": lambda x: torch.cuda.FloatTensor(3).copy_(x),
    "type": lambda x: x.type(torch.cuda.FloatTensor),
    "type by name": lambda x: x.type("torch.cuda.FloatTensor"),
    "default device": filled_by_default_device,
    "aten": lambda x: torch.ops.aten.to.device(x, torch.device("cuda", 0), torch.float32),
    "aten by keyword": lambda x: torch.ops.aten._to_copy(x, device=torch.device("cuda", 0)),
    "variable functions": lambda x: torch._C._VariableFunctions.arange(1.0, 4, device=torch.device("cuda", 0)),
}
WAYS_BACK = {
    "cpu": lambda x: x.cpu(),
    "to": lambda x: x.to("cpu"),
    "to(tensor)": lambda x: x.to(torch.empty(1)),
    "type": lambda x: x.type(torch.FloatTensor),
    "as_tensor": lambda x: torch.as_tensor(x, device="cpu"),
    "like": lambda x: torch.empty_like(x, device="cpu").copy_(x),
    "numpy": lambda x: torch.from_numpy(x.numpy(force=True)),
    "aten": lambda x: torch.ops.aten.to.dtype_layout(x, device=torch.device("cpu")),
}


@gpu
@pytest.mark.parametrize("way", WAYS_THERE)
def test_a_tensor_is_copied_to_the_gpu(way):
    source = torch.tensor([1.0, 2, 3])
    there = WAYS_THERE[way](source)
    there += 1
    assert_on_gpu(there)
    assert_on_cpu(source)
    assert (source.tolist(), there.tolist(), there.type()) == ([1, 2, 3], [2, 3, 4], "torch.cuda.FloatTensor")


@gpu
@pytest.mark.parametrize("way", WAYS_BACK)
def test_a_tensor_is_copied_back(way):
    source = torch.tensor([1.0, 2, 3], device="cuda")
    back = WAYS_BACK[way](source)
    back += 1
    assert_on_cpu(back)
    assert (source.tolist(), back.tolist(), back.type()) == ([1, 2, 3], [2, 3, 4], "torch.FloatTensor")


@gpu
def test_results_stay_on_the_gpu():
    x = torch.rand(4, 4, device="cuda")
    assert x.cuda() is x
    assert x.to(x.device) is x
    assert torch.as_tensor(x, device="cuda") is x
    assert_on_gpu(x[1], x.t(), x.data, x[:0], x[[0, 1]], x[torch.tensor([2, 3])], x * torch.tensor(2), nn.Parameter(x))
    assert_on_gpu(*x.max(0), *x.split(2), x.half(), x.new(2), x.new_zeros(0), x.new().resize_(9), torch.cat([x, x]))
    assert_on_gpu(nn.functional.one_hot(x.argmax(0)), x.to_sparse(), x.to_sparse().to_dense(), x.type(torch.int32))
    assert_on_gpu(torch.tensor(x.tolist(), device=x.device), torch.as_tensor(x, dtype=torch.half))
    assert_on_gpu(torch.vmap(torch.sin)(x), torch.func.grad(torch.sum)(x))
    assert isinstance(x, torch.cuda.FloatTensor)
    assert not isinstance(x.cpu(), torch.cuda.FloatTensor)
    assert repr(x.new_ones(1)) == "tensor([1.], device='cuda:0')"


@gpu
def test_copies_and_files_keep_the_device():
    x, file = torch.arange(3.0, device="cuda"), io.BytesIO()
    torch.save([x, x.cpu()], file)

    def loaded(**keywords):
        return torch.load(io.BytesIO(file.getvalue()), weights_only=True, **keywords)

    copies = [copy.deepcopy(x), copy.deepcopy(nn.Parameter(x)), pickle.loads(pickle.dumps(x)), loaded()[0]]
    assert_on_gpu(*copies, *loaded(map_location="cuda"))
    assert_on_cpu(loaded()[1], *loaded(map_location="cpu"))
    assert [each.tolist() for each in copies] == [[0, 1, 2]] * 4


@gpu
def test_mistakes_raise():
    x, host = torch.ones(2, 2, device="cuda"), torch.ones(2, 2)
    for mistake in (lambda: x + host, lambda: host @ x, lambda: torch.cat([x, host]), lambda: host.add_(x)):
        with pytest.raises(RuntimeError, match="same device"):
            mistake()
    with pytest.raises(RuntimeError, match="same device"):
        host[x.long()]
    for mistake in (x.numpy, lambda: np.asarray(x)):
        with pytest.raises(TypeError, match="can't convert cuda:0 device type tensor to numpy"):
            mistake()
    assert_on_cpu(host)


@gpu
def test_gradients_return_to_their_leaves():
    host, there = torch.ones(3, requires_grad=True), torch.ones(3, device="cuda", requires_grad=True)
    written = torch.zeros(6, device="cuda")
    written[:3] = host
    ((host.cuda() ** 2 * there).cpu().sum() + there[1].cpu() + written.sum().cpu()).backward()
    assert_on_cpu(host.grad)
    assert_on_gpu(there.grad)
    assert (host.grad.tolist(), there.grad.tolist()) == ([3, 3, 3], [1, 2, 1])


class Powers(torch.autograd.Function):
    """It checks devices as an extension does."""

    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x**2, x**3

    @staticmethod
    def backward(ctx, of_square, of_cube):
        (x,) = ctx.saved_tensors
        two = torch.tensor([2.0], device=x.device)
        assert {of_square.device, of_cube.device, two.device, torch.empty(1, device=x.device).device} == {x.device}
        assert_on_cpu(torch.zeros(2), torch.zeros_like(x, device="cpu"))
        return of_square * two * x + of_cube * 3 * x**2


@gpu
@pytest.mark.parametrize("place", ["cpu", "cuda"])
def test_a_backward_pass_sees_its_devices(place):
    x = torch.rand(3, dtype=torch.float64, requires_grad=True)
    # Autograd makes zeros for the result that is not used.
    Powers.apply(x.to(place) + 0)[0].sum().cpu().backward()
    torch.testing.assert_close(x.grad, 2 * x.detach())
    assert torch.autograd.gradcheck(Powers.apply, x.detach().to(place).requires_grad_())
    assert torch.autograd.gradgradcheck(Powers.apply, x.detach().to(place).requires_grad_(), fast_mode=True)


@gpu
@pytest.mark.parametrize("foreach", [False, True])
def test_a_model_trains_as_on_the_cpu(foreach):
    def train(model, place):
        optimizer = torch.optim.Adam(model.parameters(), foreach=foreach)
        for x, labels in DataLoader(data, batch_size=4, pin_memory=True):
            assert x.is_pinned()
            optimizer.zero_grad()
            scores = checkpoint(model, x.to(place, non_blocking=True), use_reentrant=False)
            nn.functional.cross_entropy(scores, labels.to(place)).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 0.1)
            optimizer.step()
        return model.state_dict()

    data = TensorDataset(torch.rand(8, 1, 4, 4).double(), torch.randint(3, (8,)))
    model = nn.Sequential(nn.Conv2d(1, 2, 3, bias=False), nn.BatchNorm2d(2), nn.Flatten(), nn.Linear(8, 3)).double()
    got, expected = train(copy.deepcopy(model).cuda(), "cuda"), train(model, "cpu")
    assert_on_gpu(*got.values())
    torch.testing.assert_close(got, expected, check_device=False)
    assert_on_cpu(*model.to(0).cpu().parameters())


@gpu
def test_autocast_reaches_only_its_own_device():
    layer, x = nn.Linear(4, 4).cuda(), torch.rand(4, 4, device="cuda")
    scaler, optimizer = torch.amp.GradScaler("cuda", init_scale=4), torch.optim.SGD(layer.parameters(), 1)
    expected = layer.bias.detach() - 4
    with torch.autocast("cuda"):
        y = layer(x)
        assert (y.dtype, y.softmax(0).dtype, (x.cpu() @ x.cpu()).dtype) == (torch.half, torch.float, torch.float)
    with torch.autocast("cpu"):
        assert (x @ x).dtype == torch.float
    scaler.scale(y.float().sum()).backward()
    scaler.step(optimizer)
    scaler.update()
    torch.testing.assert_close(layer.bias.detach(), expected)


@gpu
def test_the_gpu_has_its_own_random_numbers():
    torch.manual_seed(1)
    expected = torch.rand(4)
    torch.manual_seed(1)
    torch.cuda.manual_seed(2)
    first = torch.rand(4, device="cuda")
    assert torch.equal(torch.rand(4), expected)
    assert not torch.equal(torch.rand(4, device="cuda"), first)
    generator = torch.Generator("cuda").manual_seed(2)
    assert generator.device.type == "cuda"
    assert isinstance(torch.default_generator, torch.Generator)
    assert torch.equal(torch.rand(4, device="cuda", generator=generator), first)


@gpu
def test_the_private_calls_with_which_torchs_test_cases_change_streams():
    for stream in (torch.cuda.Stream(), torch.cuda.current_stream()):
        torch._C._cuda_setStream(stream_id=stream.stream_id, device_index=0, device_type=stream.device_type)
        torch._C._cuda_setDevice(0)
        assert torch.cuda.current_stream() == stream


@gpu
def test_streams_events_and_memory():
    side, (start, end) = torch.cuda.Stream(), (torch.cuda.Event(enable_timing=True) for _ in range(2))
    before = torch.cuda.memory_allocated()
    start.record()
    with torch.cuda.device(0), torch.cuda.stream(side), torch.cuda.nvtx.range("fill"), torch.cuda.profiler.profile():
        x = torch.ones(1024, device="cuda")
        assert torch.cuda.current_stream(0).cuda_stream == side.cuda_stream != 0
    torch.cuda.current_stream().wait_stream(side)
    end.record()
    torch.cuda.synchronize()
    assert torch.cuda.current_stream().cuda_stream == 0
    assert start.elapsed_time(end) >= 0
    assert torch.cuda.max_memory_allocated() >= torch.cuda.memory_allocated() == before + 4096
    del x
    assert torch.cuda.memory_allocated() == before
    assert torch.cuda.get_device_capability() >= (7, 0)


@gpu
def test_pinned_memory():
    x = torch.ones(2)
    pinned = [x.pin_memory(), torch.ops.aten.pin_memory.default(x), torch.ones(2, pin_memory=True)]
    assert_on_cpu(*pinned)
    assert [torch.ops.aten.is_pinned(each) for each in (x, *pinned)] == [False, True, True, True]


@gpu
def test_other_threads_have_the_gpu():
    with ThreadPoolExecutor(1) as pool:
        thread, x = pool.submit(lambda: (threading.current_thread(), torch.ones(2, device="cuda") + 1)).result()
    assert thread is not threading.current_thread()
    assert_on_gpu(x)


@gpu
def test_a_registered_operator_gets_its_cuda_kernel(request):
    library = torch.library.Library("emulated", "FRAGMENT")
    # One that is only collected leaves its names in torch.ops, where opcheck would trip on them.
    request.addfinalizer(library._destroy)
    for name in ("both", "cpu_only"):
        library.define(f"{name}(Tensor x) -> (Tensor, Tensor)")
        library.impl(name, lambda x: (x + 1, x + 1), "CPU")
    library.impl("both", lambda x: (x + torch.tensor([2, 2], device=x.device), torch.tensor([x.is_cuda])), "CUDA")
    there, flag = torch.ops.emulated.both(torch.zeros(2, device="cuda"))
    assert_on_gpu(there)
    assert_on_cpu(flag)
    assert (there.tolist(), flag.item(), torch.ops.emulated.both(torch.zeros(2))[0].tolist()) == ([2, 2], True, [1, 1])
    with pytest.raises(NotImplementedError, match="'CUDA' backend"):
        torch.ops.emulated.cpu_only(there)


@gpu
def test_opcheck_tries_the_cuda_kernel():
    @torch.library.custom_op("emulated::twice", mutates_args=(), device_types="cuda")
    def twice(x: torch.Tensor) -> torch.Tensor:
        assert_on_gpu(x)
        return x * 2

    twice.register_fake(lambda x: torch.empty_like(x))
    twice.register_autograd(lambda _, gradient: twice(gradient))
    results = torch.library.opcheck(twice, (torch.rand(2, device="cuda", requires_grad=True),))
    assert set(results.values()) == {"SUCCESS"}

    @torch.library.custom_op("emulated::double_", mutates_args=["x"], device_types="cuda")
    def double_(x: torch.Tensor) -> None:
        assert_on_gpu(x.mul_(2))

    assert set(torch.library.opcheck(double_, (torch.rand(2, device="cuda"),)).values()) == {"SUCCESS"}


@gpu
def test_modules_that_call_nvidias_libraries():
    x = torch.rand(5, 2, 3, device="cuda")
    packed = nn.utils.rnn.pack_padded_sequence(x, [3, 5], enforce_sorted=False)
    padded, lengths = nn.utils.rnn.pad_packed_sequence(nn.LSTM(3, 4).cuda()(packed)[0])
    assert_on_gpu(padded, nn.DataParallel(nn.Linear(3, 1).cuda(), [0])(x.cpu()))
    assert_on_cpu(packed.batch_sizes, lengths, torch.tensor([x.sum(), x.max()]))
    assert lengths.tolist() == [3, 5]


@gpu
def test_a_subclass_keeps_its_class_and_device():
    class Image(torch.Tensor):
        pass

    x = torch.ones(2).as_subclass(Image).cuda() + 1
    assert_on_gpu(x)
    assert type(x) is type(x.cpu()) is Image


@gpu
@pytest.mark.parametrize("count", [0, 2])
def test_built_in_operators(count):
    x, boxes = torch.rand(1, 2, 8, 8), torch.tensor([[0, 1.0, 1, 5, 6], [0, 1, 1, 5, 5]])[:count]
    there = x.cuda().requires_grad_()
    pooled, kept = ops.roi_align(there, boxes.cuda(), 2), ops.nms(boxes[:, 1:].cuda(), boxes[:, 4].cuda(), 0.5)
    pooled.sum().backward()
    assert_on_gpu(pooled, kept, there.grad)
    torch.testing.assert_close(pooled.cpu(), ops.roi_align(x, boxes, 2))
    assert kept.tolist() == [0][:count]


@gpu
@pytest.mark.compiler
def test_users_kernels(tmp_path):
    double = jitops.op("twice(x: T[N]) -> (y: T[N])", "y(n) = 2 * x(n);", over="n")
    (tmp_path / "add.cu").write_text("__global__ void add(float* x, float* unused) { x[threadIdx.x] += 1; }")
    y = double(torch.arange(3.0, device="cuda"))
    jitops.load(tmp_path / "add.cu").add[1, 3](y, y.new_empty(0))
    assert_on_gpu(y)
    assert y.tolist() == [1, 3, 5]


@gpu
@only_emulated
def test_what_needs_a_real_gpu_is_refused():
    with pytest.raises(RuntimeError, match="jitops emulate does not support CUDA graphs"):
        torch.cuda.CUDAGraph()
    with pytest.raises(RuntimeError, match="invalid device ordinal 1"):
        torch.ones(1).cuda(1)


PROGRAM = """
import sys
print(__name__, sys.argv, sys.path, "torch" in sys.modules, getattr(sys, "is_customized", False))
raise SystemExit(7) if "--exit" in sys.argv else ValueError("mine")
"""


@pytest.mark.parametrize(
    ("command", "status"),
    [(["a b/program.py", "-m", "--", "--help", "$x"], 1), (["-m", "a b.program", "--exit", "-h"], 7), (["no.py"], 2)],
)
def test_a_program_runs_as_python_runs_it(machine, command, status):
    (machine.folder / "a b").mkdir()
    (machine.folder / "a b" / "program.py").write_text(PROGRAM)
    (machine.folder / "a b" / "sitecustomize.py").write_text("import sys; sys.is_customized = True")
    machine.variables["PYTHONPATH"] = machine.folder / "a b"
    expected = machine.finish(machine.start(command), status)
    got = machine.jitops("emulate", *command, status=status)
    assert (got.stdout, got.stderr) == (expected.stdout, expected.stderr)


def test_a_program_must_be_named(machine):
    assert "name a script, or a module after -m" in machine.jitops("emulate", "-m", status=2).stderr


def test_children_are_emulated_and_may_ask_for_two_gpus(machine):
    (machine.folder / "child.py").write_text(
        "import torch, jitops._emulate, torch.utils.cpp_extension as builder\n"
        "print(torch.cuda.get_device_name(), torch.cuda.device_count(), builder._jitops.replace)\n"
        "jitops._emulate.start(gpus=2)\n"
        "with torch.cuda.device(1):\n"
        "    x = torch.ones(2, device='cuda')\n"
        "print((x + 1).device, x.cuda().device, jitops._emulate.state.posing.device_of(x[1:]))\n"
        "x + x.cuda()\n"
    )
    (machine.folder / "parent.py").write_text("import subprocess, sys; subprocess.run([sys.executable, 'child.py'])")
    result = machine.jitops("emulate", "parent.py")
    assert result.stdout == "jitops emulator 1 True\ncuda:1 cuda:0 1\n", result.stderr
    assert "found at least two devices, cuda:1 and cuda:0" in result.stderr
