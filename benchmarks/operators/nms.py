import torchvision

from benchmarks.contest import Contest
from jitops import ops

CONTESTS = {
    "nms": Contest(ours=ops.nms, peers={"torchvision": torchvision.ops.nms}),
    "batched_nms": Contest(ours=ops.batched_nms, peers={"torchvision": torchvision.ops.batched_nms}),
}
