"""What only a real driver shows. Each runs in a process of its own, which some of them ruin."""

import pytest

pytestmark = pytest.mark.gpu

SETUP = """
        import os, threading, torch, jitops
        from jitops import ops
        input, rois = torch.ones(1, 16, 8, 8, device="cuda"), torch.tensor([[0.0, 1, 1, 5, 5]], device="cuda")
"""


def test_backward_first_on_a_fresh_thread_with_a_warm_cache(machine):
    program = f"""{SETUP}
        grad, results = torch.ones(1, 16, 2, 2, device="cuda"), []
        [torch.empty_like(input) for _ in range(4)].clear()  # so that allocating makes no context current
        spread = torch.ops.jitops.roi_align_backward
        thread = threading.Thread(target=lambda: results.append(spread(grad, rois, 1, 8, 8)))
        thread.start()
        thread.join()
        assert results[0].sum() == 64
    """
    assert "compiled:" in machine.python(program).stderr
    assert "compiled:" not in machine.python(program).stderr


def test_an_earlier_illegal_access_is_reported_and_spares_the_cache(machine):
    messages = machine.python(
        f"""{SETUP}
        import contextlib
        ops.roi_align(input, rois, 2)
        with contextlib.suppress(RuntimeError):
            jitops.op("wild(x: T[N]) -> (y: T[N])", "y(n) = x.data()[1L << 40];")(rois[0])
            torch.cuda.synchronize()
        ops.roi_align(input, rois, 2)
        """,
        status=1,
    ).stderr
    assert "CUDA_ERROR_ILLEGAL_ADDRESS (700); an earlier kernel may be the cause" in messages
    assert messages.count("compiled:") == len(machine.entries()) == 2


def test_a_forked_child_is_told_to_spawn(machine):
    program = f"""{SETUP}
        ops.roi_align(input, rois, 2)
        if os.fork() == 0:
            try:
                ops.roi_align(input, rois, 2)
            except RuntimeError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
    """
    assert "'spawn'" in machine.python(program).stdout


def test_no_visible_device(machine):
    assert "the driver sees no GPU" in machine.pool(status=1, CUDA_VISIBLE_DEVICES="")


def test_jax_arrays_by_dlpack_on_a_side_stream(machine):
    """jitops takes them as torch tensors. It is the exchange that makes torch's stream wait for JAX's."""
    pytest.importorskip("jax")
    program = f"""{SETUP}
        import jax
        slowly = jax.jit(lambda x: jax.lax.fori_loop(0, 2000, lambda _, y: y + 1, x))
        slowly(jax.numpy.ones((1, 16, 8, 8))).block_until_ready()
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            assert ops.roi_align(torch.from_dlpack(slowly(jax.numpy.zeros((1, 16, 8, 8)))), rois, 2).eq(2000).all()
    """
    machine.python(program, XLA_PYTHON_CLIENT_PREALLOCATE="false")
