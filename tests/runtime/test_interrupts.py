"""Ctrl-C, and any other signal whose handler raises, stops work on the CPU. Each of these would otherwise never end."""

import signal
from pathlib import Path

import numpy as np
import pytest

import jitops
from jitops import ops
from ops.nms.cases import SOFT_NMS

SOURCE = Path(__file__).with_name("hazards.cu")


@pytest.fixture
def soon():
    """soon(handler) calls it once this process has computed for a moment."""

    def start(handler):
        signal.signal(signal.SIGVTALRM, handler)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)

    yield start
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, signal.SIG_DFL)


@pytest.fixture(scope="module")
def spin():
    launch = jitops.load(SOURCE).spin[1, 1]
    launch(np.ones(3, "i4"), 0)
    return launch


@pytest.mark.compiler
@pytest.mark.parametrize("loop", range(4), ids=["while", "for", "do", "goto"])
def test_an_endless_kernel_stops(soon, spin, loop):
    soon(signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt) as caught:
        spin(np.zeros(3, "i4"), loop)
    assert caught.value.__context__ is None


@pytest.mark.compiler
def test_a_kernel_goes_on_after_a_handler_that_does_not_raise(soon, spin):
    y = np.zeros(3, "i4")

    def release(*_):
        with pytest.raises(RuntimeError, match="a signal handler cannot use the emulator"):
            spin(np.ones(3, "i4"), 0)
        y[0] = 1

    soon(release)
    spin(y, 0)
    assert y[2] == 7


@pytest.mark.parametrize("name", ["nms", "soft_nms", "roi_align"])
def test_a_long_operator_stops(soon, name):
    corners = np.arange(2_000_000, dtype="f4").reshape(-1, 2) * 2
    boxes, scores = np.c_[corners, corners + 1], np.ones(len(corners), "f4")
    image, rois = np.ones((1, 1, 4, 4), "f4"), np.tile(np.float32([0, 0, 0, 3, 3]), (len(corners), 1))
    arguments = (image, rois, 1, 1.0, 1000) if name == "roi_align" else (boxes, scores, 0.5)
    function = SOFT_NMS if name == "soft_nms" else getattr(ops, name)
    soon(signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        function(*arguments)


@pytest.mark.compiler
def test_ctrl_c_that_ends_the_compiler_is_no_compile_error(machine):
    compiler = machine.folder / "compiler"
    compiler.write_text("#!/bin/sh\nkill -INT $PPID\nexit 130\n")
    compiler.chmod(0o755)
    program = """
        import signal, jitops, numpy as np
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            jitops.op("f(x: T[N]) -> (y: T[N])", "y(n) = 1;")(np.ones(1, "f4"))
        except KeyboardInterrupt as error:
            print(error.__context__)
    """
    assert machine.python(program, CXX=compiler).stdout == "None\n"


@pytest.mark.compiler
def test_an_endless_kernel_in_another_thread_holds_up_neither_fork_nor_exit(machine):
    machine.python(f"""
        import os, signal, threading, time, jitops, numpy as np
        spin, y = jitops.load({str(SOURCE)!r}).spin[1, 1], np.zeros(3, "i4")
        threading.Thread(target=spin, args=(y, 0), daemon=True).start()
        while y[1] == 0:
            time.sleep(0.01)
        if os.fork() == 0:
            spin(np.ones(3, "i4"), 0)
            os._exit(7)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 7

        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            spin(np.ones(3, "i4"), 0)
        except KeyboardInterrupt:
            pass
        else:
            raise AssertionError("it did not wait for its turn")
    """)
