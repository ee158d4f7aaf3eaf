"""The algorithms of CUB and Thrust that host code calls, checked against plain Python."""

import itertools
import random
import re
import struct
from pathlib import Path

import pytest
import torch

from jitops.cpp_extension import load
from support import emulated
from support.building import share_cache

FIXTURE = Path(__file__).parent / "fixtures" / "algorithms"
SOURCES = [str(FIXTURE / "cub.cu"), str(FIXTURE / "thrust.cu")]

# A block takes 2,048 items at a time.
SIZES = [0, 1, 2048, 4200]

gpu = pytest.mark.gpu


@pytest.fixture(scope="module")
def module():
    return load("algorithms", SOURCES)


def numbers(count, lowest, highest):
    return random.Random(count).choices(range(lowest, highest), k=count)


def on_gpu(values, dtype=torch.int32):
    return torch.tensor(values, dtype=dtype).cuda()


def wrapped(value):
    return (value + 2**31) % 2**32 - 2**31


def check_sort(sort, keys, ranks, descending, bits):
    points = torch.arange(3.0 * len(keys)).view(-1, 3)
    order = sorted(range(len(keys)), key=ranks.__getitem__, reverse=descending)
    sorted_keys, sorted_points = sort(keys, points.cuda(), descending, *bits)
    assert sorted_keys.cpu().numpy().tobytes() == keys.cpu()[order].numpy().tobytes()
    assert torch.equal(sorted_points.cpu(), points[order])


@gpu
@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("bits", [(0, 64), (0, 46), (30, 62), (60, 64), (3, 19), (64, 64)])
def test_a_radix_sort_is_stable_and_reads_only_its_bits(module, descending, bits):
    generator = random.Random(0)
    keys = generator.choices([generator.randrange(-(2**63), 2**63) for _ in range(100)], k=300)
    ranks = [key % 2 ** bits[1] >> bits[0] for key in keys]
    check_sort(module.sort_unsigned, on_gpu(keys, torch.int64), ranks, descending, bits)


@gpu
@pytest.mark.parametrize("descending", [False, True])
def test_signed_and_real_keys_are_in_cubs_order(module, descending):
    keys = [-32768, 32767, *numbers(300, -50, 50)]
    check_sort(module.sort_signed, on_gpu(keys, torch.int16), keys, descending, (0, 16))
    check_sort(module.sort_signed, on_gpu([], torch.int16), [], descending, (0, 16))

    # The zeros are equal, and a NaN goes to the end that its sign says.
    inf = float("inf")
    keys, ranks = [0.0, -0.0, 0.0, 2.5, -inf, -1e-45, inf, -3.0], [0, 0, 0, 1, -3, -1, 2, -2, 3, -4]
    patterns = [*struct.unpack("8i", struct.pack("8f", *keys)), 0x7FC00000, wrapped(0xFFC00000)]
    check_sort(module.sort_real, on_gpu(patterns).view(torch.float32), ranks, descending, (0, 32))


# A block of the sort takes 3,072 keys, and reads the counts of 8 earlier blocks at a time.
@gpu
@pytest.mark.parametrize("count", [1, 3072, 3073, 32000, pytest.param(5_000_001, marks=emulated.needs_real_gpu)])
@pytest.mark.parametrize("end_bit", [12, 20])
def test_a_radix_sort_of_many_blocks(module, count, end_bit):
    keys = torch.randint(2**40, (count,), generator=torch.Generator().manual_seed(count))
    order = (keys % 2**end_bit).argsort(stable=True)
    sorted_keys = keys.cuda()
    values = module.sort_words(sorted_keys, torch.arange(count, dtype=torch.int32).cuda(), end_bit)
    assert torch.equal(values.cpu(), order.int())
    assert torch.equal(sorted_keys.cpu(), keys[order])
    small = keys.to(torch.int8)
    assert torch.equal(module.sort_bytes(small.cuda()).cpu(), small.sort(descending=True).values)


@gpu
def test_a_segmented_sort_writes_only_its_segments(module):
    keys = on_gpu([9, 3, -1, 2, 9, 9, 5, 4, 9], torch.float32)
    result = module.sort_segments(keys, on_gpu([6, 5, 1]), on_gpu([8, 5, 4]))
    assert result.tolist() == [0, -1, 2, 3, 0, 0, 4, 5, 0]


@gpu
@pytest.mark.parametrize("count", SIZES)
def test_sums_wrap_around(module, count):
    values = numbers(count, -(2**31), 2**31)
    expected = [wrapped(total) for total in itertools.accumulate(values, initial=0)]
    through, before = module.sums(on_gpu(values))
    assert (through.tolist(), before.tolist()) == (expected[1:], expected[:-1])


@gpu
@pytest.mark.parametrize("count", SIZES)
def test_a_users_operator_gets_its_operands_in_order(module, count):
    def then(a, b):
        return [wrapped(a[0] * b[0]), wrapped(a[1] * b[0] + b[1])]

    maps = [[2 * value + 1, value % 17] for value in numbers(count, 0, 1000)]
    total, each = module.compose(on_gpu(maps).view(-1, 2), 0)
    assert each.tolist() == list(itertools.accumulate(maps, then))
    assert total.tolist() == list(itertools.accumulate(maps, then, initial=[1, 7]))[-1]


@gpu
def test_reductions_find_the_first_of_equals(module):
    x = numbers(4200, -300, 300)
    least, greatest = min(x), max(x)
    expected = [sum(x), least, greatest, x.index(least), least, x.index(greatest), greatest]
    assert module.summary(on_gpu(x)).tolist() == expected
    top = 2**31 - 1
    assert module.summary(on_gpu([])).tolist() == [0, top, -top - 1, 1, top, 1, -top - 1]

    greatest, least = module.segment_summaries(on_gpu([4, 2, 2, 7, 9, 1]), on_gpu([0, 3, 3, 6]))
    assert greatest.tolist() == [4, -top - 1, 9]
    assert least.tolist() == [1, 2, 1, top, 2, 1]


@gpu
@pytest.mark.parametrize("count", SIZES)
def test_selections_and_runs(module, count):
    x = numbers(count, 1, 4)
    flags = [value % 3 for value in reversed(x)]
    assert module.flagged_in_place(on_gpu(x), on_gpu(flags, torch.int8)).tolist() == list(itertools.compress(x, flags))

    runs = [(key, len(list(items))) for key, items in itertools.groupby(x)]
    unique, keys, lengths, before = (each.tolist() for each in module.runs(on_gpu(x)))
    assert unique == keys
    assert list(zip(keys, lengths, strict=True)) == runs
    assert before == [key * place for key, length in runs for place in range(length)]


@gpu
@pytest.mark.parametrize("count", [0, 300])
@pytest.mark.parametrize("place", ["on_device", "on_host"])
def test_thrusts_algorithms(module, place, count):
    x = numbers(count, 0, 200)
    assert getattr(module, place)(x) == {
        "order by last digit": sorted(range(count), key=lambda index: x[index] % 10),
        "falling": sorted(x, reverse=True),
        "how many are as great": [sum(other >= value for other in x) for value in x],
        "distinct": sorted(set(x), reverse=True),
        "greatest before": list(itertools.accumulate(x, max, initial=5))[:-1],
        "odd": [value for value in x if value % 2],
        "sum": [sum(x)],
        "place of greatest": [x.index(max(x)) if x else 0],
    }


@gpu
def test_thrusts_vectors_iterators_and_tuples(module):
    assert module.vectors() == [[7, 7, 8, 0, 5], [7, 8, 0, -1]]
    assert module.backwards([12, 34, 50]) == [5, 43, 21]
    x = on_gpu([10, 10, 10])
    module.add_places(x)
    assert x.tolist() == [10, 13, 16]


@gpu
def test_bad_ranges_raise(module):
    with pytest.raises(RuntimeError, match="cannot sort by bits 9 to 4"):
        module.sort_signed(on_gpu([1], torch.int16), torch.zeros(1, 3).cuda(), False, 9, 4)
    with pytest.raises(RuntimeError, match="a range ends before it begins"):
        module.fill_backwards()


def test_nvrtc_compiles_the_kernels_and_they_run_on_the_callers_stream(mock):
    program = f"""
        import jitops._emulate
        jitops._emulate.start(gpus=1, launches_on_driver=True)
        import torch
        from jitops.cpp_extension import load
        module = load("algorithms", {SOURCES!r})
        x, stream = torch.zeros(3000, 2, dtype=torch.int32, device="cuda"), torch.cuda.Stream()
        module.compose(x, stream.cuda_stream)
        module.sort_real(torch.zeros(4, device="cuda"), torch.zeros(4, 3, device="cuda"), True, 0, 32)
        module.add_places(x)
        print(stream.cuda_stream)
    """
    stream = share_cache(mock).python(program).stdout.strip()
    streams = re.findall(r"cuLaunchKernel \S+ device=0 stream=(\d+)", mock.driver_log.read_text())
    assert stream != "0"
    assert streams == [stream] * 4 + ["0"] * 7
