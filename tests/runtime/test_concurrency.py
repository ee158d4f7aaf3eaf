"""Threads, processes, fork and exit."""

import pytest


def test_sixteen_threads_with_small_stacks_compile_once(mock):
    messages = mock.python("""
        import threading
        from concurrent.futures import ThreadPoolExecutor
        from support.c_api import pool
        threading.stack_size(64 * 1024)
        list(ThreadPoolExecutor(16).map(lambda _: pool(), range(16)))
    """).stderr
    assert messages.count("compiled:") == 1
    assert sum(call.startswith("cuLaunchKernel") for call in mock.driver_calls()) == 16


def test_threads_that_each_need_two_kernels_compile_them_once(mock):
    messages = mock.python("""
        from concurrent.futures import ThreadPoolExecutor
        from support.c_api import suppress
        list(ThreadPoolExecutor(4).map(lambda _: suppress(), range(4)))
    """).stderr
    assert messages.count("compiled:") == len(mock.entries()) == 2
    assert sum(call.startswith("cuLaunchKernel") for call in mock.driver_calls()) == 8


def test_a_failure_among_kernels_loaded_together_reaches_the_caller(mock):
    program = "from support.c_api import suppress; suppress()"
    assert "loading nms::Rank" in mock.python(program, 1, MOCK_FAIL="cuModuleLoadData=2").stderr
    assert not any(call.startswith("cuLaunchKernel") for call in mock.driver_calls())


def test_thirty_two_cold_processes_leave_one_entry(mock):
    processes = [mock.start(["-c", "from support.c_api import pool; pool()"]) for _ in range(32)]
    assert not any("warning" in mock.finish(process).stderr for process in processes)
    assert len([path for path in mock.cache.rglob("*") if path.is_file()]) == len(mock.entries()) == 1


COMPILING_THREAD = """
        import os, threading, time
        from jitops import _native
        plan = _native.PrebuildPlan("9.0", b"", True)
        threading.Thread(target=lambda: [plan.run(job) for job in range(40)], daemon=True).start()
"""


def test_a_child_forked_in_mid_compile_can_compile_and_use_the_gpu(mock):
    mock.python(f"""{COMPILING_THREAD}
        import signal
        from support.c_api import pool
        for round in range(4):
            time.sleep(0.05)
            if (child := os.fork()) == 0:
                signal.alarm(120)
                pool(round + 1)
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
    """)
    assert mock.driver_calls().count("cuInit") == 4, "compiling must not initialise the driver in the parent"


@pytest.mark.parametrize("delay", [0.01, 0.03, 0.1, 0.4])
def test_exit_in_mid_compile_is_clean(machine, delay):
    machine.python(f"{COMPILING_THREAD}\n        time.sleep({delay})")
    machine.jitops("cache", "verify")


def test_a_child_forked_after_initialisation_is_told_to_spawn(mock):
    result = mock.python("""
        import os
        from support.c_api import pool
        pool()
        if os.fork() == 0:
            pool()
        assert os.wait()[1] != 0
        pool()
    """)
    assert "start workers with the 'spawn' method" in result.stderr


def test_cpu_threads_work_in_a_forked_child(machine):
    machine.python("""
        import os, signal, numpy as np
        from jitops import ops
        pool = lambda: ops.roi_align(np.ones((1, 64, 32, 32)), np.array([[0.0, 1, 1, 30, 30]] * 200), 7).mean()
        assert abs(pool() - 1) < 1e-12
        if os.fork() == 0:
            signal.alarm(120)
            os._exit(int(abs(pool() - 1) > 1e-12))
        assert os.wait()[1] == 0
    """)
