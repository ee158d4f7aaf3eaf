"""Cooperative groups, cuRAND, CUB and mma.h in an extension's kernels."""

from pathlib import Path

import pytest
import torch

from jitops.cpp_extension import load
from support import emulated
from support.building import share_cache
from support.machine import nvrtc_path

SOURCE = Path(__file__).parent / "fixtures" / "device_libraries.cu"
WORD = 2**32


@pytest.fixture(scope="module")
def module():
    return load("device_libraries", [str(SOURCE)])


def philox(seed, sequence, offset):
    """Philox 4x32-10, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"."""
    counter, key = [offset // 4, 0, sequence, 0], [seed % WORD, seed // WORD]
    for _ in range(10):
        (high, low), (other_high, other_low) = (
            divmod(a * b, WORD) for a, b in zip((0xD2511F53, 0xCD9E8D57), counter[::2], strict=True)
        )
        counter = [other_high ^ counter[1] ^ key[0], other_low, high ^ counter[3] ^ key[1], low]
        key = [(key[0] + 0x9E3779B9) % WORD, (key[1] + 0xBB67AE85) % WORD]
    return counter[offset % 4]


@pytest.mark.gpu
def test_ranks_in_a_block_and_a_grid(module):
    assert module.ranks().tolist() == torch.arange(48).clamp(min=1).view(6, 8).flip(1).tolist()


@pytest.mark.gpu
def test_tiles_and_partitions(module):
    x = torch.randperm(64)
    y = module.tiles(x.cuda()).cpu()
    threads = torch.arange(64)
    labelled = [warp[warp % 3 == label] for warp in threads.split(32) for label in range(3)]
    for rows, groups in zip(y, (threads.split(32), threads.split(8), labelled), strict=True):
        for group in groups:
            values, size = x[group].tolist(), len(group)
            for rank, row in enumerate(rows[group, :9].tolist()):
                assert row[:5] == [rank + 100 * size, sum(values), max(values), sum(values[:rank]), values[1]]
                assert row[5:7] == [values[rank + 2 if rank + 2 < size else rank], values[max(rank - 1, 0)]]
                assert row[7] == sum(value % 2 << place for place, value in enumerate(values))
                assert row[8] == (max(values) > 55) + 2 * (min(values) > 5)
    assert torch.equal(y[0, :, 9], threads // 32 + 20)
    assert torch.equal(y[1, :, 9], x[threads ^ 5])


@pytest.mark.gpu
def test_philox_follows_torchs_generator(module):
    kept, seed = module.states(), 2**63 + 5
    torch.manual_seed(seed)
    for offset in (0, 4):
        state = torch.cuda.get_rng_state()
        assert module.draw(kept, True, None)[:, 1].tolist() == [philox(seed, thread, offset) for thread in range(4)]
    torch.cuda.set_rng_state(state)
    assert module.draw(kept, True, None)[0, 1] == philox(seed, 0, 4)
    assert module.draw(kept, True, torch.Generator("cuda").manual_seed(3))[2, 1] == philox(3, 2, 0)
    with pytest.raises(RuntimeError, match="Expected a 'cuda' device type for generator"):
        module.draw(kept, True, torch.Generator())


@pytest.mark.gpu
def test_states_last_from_one_launch_to_the_next(module):
    kept = module.states()
    first, second, again = (module.draw(kept, starts, None)[:, 0].tolist() for starts in (True, False, True))
    assert first == again
    assert len({*first, *second}) == 8


@pytest.mark.gpu
@emulated.needs_real_gpu
def test_each_replay_of_a_graph_draws_anew(module):
    kept, graph, seen = module.states(), torch.cuda.CUDAGraph(), set()
    with torch.cuda.graph(graph):
        y = module.draw(kept, True, None)
    for _ in range(3):
        graph.replay()
        seen.update(y[:, 1].tolist())
    assert len(seen) == 12


@pytest.mark.gpu
def test_cub_and_mma_run_on_a_gpu_and_are_refused_by_the_emulator(module):
    x = torch.randint(-4, 5, (16, 16), device="cuda").half()
    if emulated.is_emulated:
        for function, name in ((module.scan, "CUB's primitives"), (module.square, "mma.h")):
            with pytest.raises(RuntimeError, match=f"the emulator cannot run {name}"):
                function(x)
    else:
        assert torch.equal(module.scan(x), x.long().flatten().cumsum(0))
        assert torch.equal(module.square(x), x.float() @ x.float())


@pytest.mark.parametrize("major", [12, 13])
def test_nvrtc_compiles_them_with_the_hosts_sizes(mock, major):
    program = f"""
        import jitops._emulate
        jitops._emulate.start(gpus=1, launches_on_driver=True)
        import torch
        from jitops.cpp_extension import load
        module = load("device_libraries", [{str(SOURCE)!r}])
        x = torch.zeros(256, device="cuda")
        module.ranks(), module.tiles(x.long()), module.draw(module.states(), True, None)
        module.scan(x.half()), module.square(x.half())
    """
    # sm_86 for one and sm_90 for the other, or the second would find the first's kernels in the cache.
    share_cache(mock).python(program, JITOPS_NVRTC=nvrtc_path(major), MOCK_GPUS={12: 86, 13: 90}[major])
    assert sum(call.startswith("cuLaunchKernel") for call in mock.driver_calls()) == 5
