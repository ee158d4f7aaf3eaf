"""What the emulator says of kernels that a GPU would run wrongly, or not at all."""

import re
from pathlib import Path

import numpy as np
import pytest

import jitops
from support.machine import Machine, nvrtc_path

pytestmark = pytest.mark.compiler

SOURCE = Path(__file__).with_name("hazards.cu")
kernels = jitops.load(SOURCE)


def place(comment):
    lines = SOURCE.read_text().splitlines()
    return f"at {SOURCE}:{next(number for number, line in enumerate(lines, 1) if line.endswith(f'// {comment}'))}"


@pytest.mark.parametrize(
    ("mode", "cause"),
    [(0, "accessed the illegal address 0x"), (1, "divided an integer by zero"), (2, "overflowed its")],
)
def test_a_crash_names_its_kernel_and_the_process_goes_on(mode, cause):
    y = np.array([0, 1, 0], "i4")
    with pytest.raises(RuntimeError, match=f"crash: thread 0 of block 0 crashed: it {cause}"):
        kernels.crash[1, 1](y, mode)
    kernels.crash[1, 1](y, -1)
    assert y[0] == 7


def test_dynamic_shared_memory_ends_where_the_launch_says():
    y = np.zeros(2, "i4")
    with pytest.raises(
        RuntimeError, match=r"reverse: .* past the end of dynamic shared memory, at byte 12; .* 12 bytes"
    ):
        kernels.reverse[1, 1, 12](y, 4)
    kernels.reverse[1, 1, 16](y, 4)
    assert y.tolist() == [5, 3]


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    """Each kernel's messages under JITOPS_DEBUG."""
    program = f"""
        import sys, jitops, numpy as np
        kernels, y = jitops.load({str(SOURCE)!r}), np.zeros(4, "i4")
        sums = np.zeros(1, "f4")
        kernels.sound[2, 80](y, sums)
        assert (y.tolist(), sums.tolist()) == ([0, 2 * 64**3, 6, 8], [128])
        kernels.peek[1, 1, 12](sums, 3)
        assert np.isnan(sums[0])
        for _ in range(2):
            kernels.rounds[1, 4](y)
            kernels.count[2, 1](y)
            kernels.branch[1, 32](y)
            kernels.skip[1, 32](y)
        for launch in (lambda: kernels.reverse[1, 1, 12](y, 4), lambda: kernels.crash[1, 1](y, 0)):
            try:
                launch()
            except RuntimeError as error:
                print("jitops: warning:", error, file=sys.stderr)
        histogram = jitops.op("histogram(x: T[N]) -> (y: T[1])", "const T one = x(n);\\ny(0) += one;", over="n: N")
        histogram(np.ones(3, "f4"))
    """
    log = Machine(tmp_path_factory.mktemp("debug")).python(program, JITOPS_DEBUG=1, JITOPS_LOG=0).stderr
    found = {}
    for line in log.splitlines():
        name, message = re.fullmatch(r"jitops: warning: (\w+).*?: (.*)", line).groups()
        found.setdefault(name, []).append(message)
    return found


@pytest.mark.xdist_group("hazards")
@pytest.mark.parametrize(
    ("kernel", "starts"),
    [
        ("sound", []),
        (
            "rounds",
            [
                f"a race on shared memory: thread 0 writes an element {place('overwrite')} "
                f"and thread 1 reads it {place('winner')}, with no __syncthreads() between"
            ],
        ),
        ("count", [f"a race: threads of several blocks update one element {place('plain')},"]),
        ("histogram", ["a race: several threads update one element at <body>:2,"]),
        (
            "branch",
            [
                f"thread 0 of block 0 waits in the __syncthreads() {place('first')}, "
                f"and thread 16 in another {place('second')};"
            ],
        ),
        ("skip", [f"thread 0 of block 0 waits in the __syncthreads() {place('only')}, and thread 16 has gone past"]),
        ("reverse", [f"thread 0 writes past the end of dynamic shared memory {place('overrun')};", "the kernel wrote"]),
        ("peek", [f"thread 0 reads past the end of dynamic shared memory {place('beyond')};"]),
        ("crash", [f"thread 0 of block 0 crashed: it accessed the illegal address ADDRESS {place('wild')}"]),
    ],
)
def test_a_hazard_is_told_once_with_its_line(said, kernel, starts):
    messages = [re.sub(r"0x\w+", "ADDRESS", message) for message in said.get(kernel, [])]
    assert [message[: len(start)] for message, start in zip(messages, starts, strict=True)] == starts


def test_every_run_warns_of_a_kernel_that_nvrtc_refuses(machine):
    program = """
        import jitops, numpy as np
        largest = jitops.op("largest(x: float32[N]) -> (y: float32[1])", "atomicMax(y.data(), x(n));", over="n: N")
        print(largest(np.float32([1, 3, 2])))
    """
    done = machine.python(program, JITOPS_NVRTC=nvrtc_path(13))
    assert done.stdout == "[3.]\n"
    assert re.search(r"(?s)warning: the emulator runs largest<1>, but a GPU would not: NVRTC .*atomicMax", done.stderr)
    assert machine.entries() == []
