"""A stored record of format 2, with every kind of line that it added."""

from pathlib import Path

from support.machine import nvrtc_path


def test_its_kernels_still_build(machine):
    record = Path(__file__).parent / "record-2.txt"
    machine.jitops("prebuild", "--no-builtins", "--arch", "9.0", "--from", record, JITOPS_NVRTC=nvrtc_path(13))
    built = " ".join(entry["kernel"] for entry in machine.entries())
    for name in ("in_header<23>", "greedy", "kept", "algorithms::Scan<", "radix_sort", "fill<64>"):
        assert name in built
