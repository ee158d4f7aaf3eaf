import pytest

from support.machine import nvrtc_path

CALLS = """
    import numpy as np
    from jitops import ops
    for height in range(8, 40):
        ops.roi_align(np.ones((1, 8, height, 16), "f4"), np.zeros((height, 5), "f4"), 5, 1 / height)
    ops.nms(np.zeros((3, 4)), np.zeros(3), 0.5)
    ops.multiscale_roi_align([np.ones((1, 1, 4, 4), 'f4')] * 2, np.zeros((1, 5), 'f4'), 7, [1, 0.5])
"""

# As the first release writes it. Every later one must read this.
VERSION_1 = """jitops-record 1
roi_align input=float32[1,8,8,16][1024,128,16,1]@16 boxes=float32[8,5][5,1]@16 output_height=5 output_width=5 \
spatial_scale=0.125 sampling_ratio=-1 aligned=false channels_last=false max_of=none
nms boxes=float64[3,4][4,1]@16 scores=float64[3][1]@16 iou_threshold=0.5 offset=0
multiscale_roi_align features=float32[1,1,4,4][16,16,4,1]@16;float32[1,1,4,4][16,16,4,1]@16 \
boxes=float32[1,5][5,1]@16 output_height=7 output_width=7 spatial_scales=1;0.5 sampling_ratio=-1 aligned=false \
canonical_scale=224 canonical_level=4 channels_last=false
"""


def kernels_beyond_the_common(machine, record, status=0):
    program = f"""
        from jitops._native import PrebuildPlan
        common, recorded = (set(PrebuildPlan("9.0", name, True).summary["kernels"]) for name in (b"", {bytes(record)}))
        print(*recorded - common)
    """
    result = machine.python(program, status, JITOPS_NVRTC=nvrtc_path(13))
    return result.stderr if status else result.stdout


def test_each_kind_of_call_is_recorded_once_across_runs(machine):
    for _ in range(2):
        machine.python(CALLS, JITOPS_RECORD="calls.txt")
    assert (machine.folder / "calls.txt").read_text() == VERSION_1


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "# for the détector\n\n" + text.replace(" ", " \t").rstrip(),
        lambda text: text + text,
    ],
    ids=["as written", "by Notepad", "by hand", "joined"],
)
def test_a_version_1_record_selects_its_variants(machine, saved):
    record = machine.folder / "calls.txt"
    record.write_bytes(saved(VERSION_1).encode())
    assert kernels_beyond_the_common(machine, record).startswith("roi_align::PlanarForward<float, float, 5, 5,")


def test_a_record_serves_gpus_of_any_size(machine):
    """A gradient is gathered where it does not fit in the cache, and scattered where it does."""
    machine.python(
        """
        import torch
        from jitops import ops
        input = torch.ones(1, 16, 20, 20, requires_grad=True)
        ops.grid_sample(input, torch.zeros(1, 20, 20, 2), padding_mode="reflection").sum().backward()
        """,
        JITOPS_RECORD="calls.txt",
    )
    kernels = kernels_beyond_the_common(machine, machine.folder / "calls.txt")
    assert "grid_sample::Invert<float, true>" in kernels
    assert "grid_sample::TiledBackward<float, float, 2, true," in kernels


def test_a_record_serves_gpus_of_a_middle_size(machine):
    """The smallest GPU would give this call one crew of warps, and the largest a matrix product."""
    machine.python(
        """
        import torch
        from jitops import ops
        ops.deform_conv2d(torch.ones(1, 32, 40, 40), torch.ones(1, 2, 40, 40), torch.ones(32, 32, 1, 1))
        """,
        JITOPS_RECORD="calls.txt",
    )
    kernels = kernels_beyond_the_common(machine, machine.folder / "calls.txt")
    assert all(f"ImplicitProduct<32, {crews}, false>" in kernels for crews in (2, 4))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("record 1", "record 3", "line 1: this jitops reads records of version 2 or older; upgrade it"),
        ("jitops-record 1\n", "", "line 1: a record starts with"),
        ("nms ", "nmz ", "line 3: no operator is named 'nmz'"),
        ("offset=0", "offzet=0", "line 3: nms has no argument named 'offzet'"),
        ("0.125", "0,125", "line 2: cannot read '0,125' as the float spatial_scale"),
        ("[8,5][5,1]", "[8,5][5]", "line 2: cannot read"),
        ("[8,5][5,1]", "[8,4][4,1]", "line 2: boxes must have shape [K, 5]"),
        ("[1,8,8,16]", "[1,-8,8,16]", "line 2: input has an impossible shape"),
        (VERSION_1, "", "is empty"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_record_names_its_line(machine, old, new, message):
    record = machine.folder / "calls.txt"
    record.write_text(VERSION_1.replace(old, new))
    assert message in kernels_beyond_the_common(machine, record, status=1)


@pytest.mark.parametrize("name", ["thesis.txt", "no/such/folder"])
def test_a_mistaken_path_is_one_warning_and_harms_nothing(machine, name):
    (machine.folder / "thesis.txt").write_text("Chapter 1")
    assert machine.python(CALLS, JITOPS_RECORD=name).stderr.count("warning: JITOPS_RECORD is not recording") == 1
    assert (machine.folder / "thesis.txt").read_text() == "Chapter 1"
