import torchvision

from benchmarks import mmcv_peers
from benchmarks.contest import Contest
from jitops import ops

# Under autocast, convolutions make the offsets and the mask in half precision too.
_CONVOLVED = ("input", "offset", "weight", "mask")

CONTESTS = {
    "deform_conv2d": Contest(
        ours=ops.deform_conv2d,
        peers={"torchvision": torchvision.ops.deform_conv2d},
        features=_CONVOLVED,
        differentiable=_CONVOLVED,
    ),
    "ms_deform_attn": Contest(
        ours=ops.ms_deform_attn,
        peers={mmcv_peers.NAME: mmcv_peers.ms_deform_attn},
        features=("value",),
        differentiable=("value", "sampling_locations", "attention_weights"),
    ),
}
