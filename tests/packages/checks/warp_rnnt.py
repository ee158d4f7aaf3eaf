import pytest
import torch
import warp_rnnt

from packages.compare import assert_matches, on_gpu
from packages.watch import Watch

watch = Watch(warp_rnnt._C)
# The first needs more than one warp.
FRAMES, LENGTHS = [37, 9, 20], [4, 5, 1]


def transducer_loss(log_probs, labels):
    """Sums over every path through one lattice of frames and labels. The blank is 0."""
    arrivals = {(0, 0): log_probs.new_zeros(())}
    for frame in range(len(log_probs)):
        for said in range(len(labels) + 1):
            ways = [arrivals[frame - 1, said] + log_probs[frame - 1, said, 0]] if frame else []
            ways += [arrivals[frame, said - 1] + log_probs[frame, said - 1, labels[said - 1]]] if said else []
            if ways:
                arrivals[frame, said] = torch.stack(ways).logsumexp(0)
    return -arrivals[frame, said] - log_probs[frame, said, 0]


def unpadded(log_probs, labels):
    sizes = enumerate(zip(FRAMES, LENGTHS, strict=True))
    return [(log_probs[index, :frames, : length + 1], labels[index, :length]) for index, (frames, length) in sizes]


@pytest.mark.parametrize("layout", ["padded", "gather", "compact"])
def test_loss_and_gradient(layout):
    labels = torch.randint(1, 6, (3, 5), dtype=torch.int32)
    sizes = on_gpu(torch.tensor(FRAMES, dtype=torch.int32), torch.tensor(LENGTHS, dtype=torch.int32))

    def loss(log_probs):
        if layout != "compact":
            return warp_rnnt.rnnt_loss(log_probs, labels.cuda(), *sizes, gather=layout == "gather")
        lattices, said = zip(*unpadded(log_probs, labels.cuda()), strict=True)
        rows = torch.cat([lattice.flatten(0, 1) for lattice in lattices])
        return warp_rnnt.rnnt_loss(rows, torch.cat(said), *sizes, compact=True)

    def reference(log_probs):
        return torch.stack([transducer_loss(*sample) for sample in unpadded(log_probs, labels)])

    # Blanks are likely, as in speech. That keeps the logarithms small, and so their float32 differences accurate.
    logits = torch.randn(3, 37, 6, 6) + torch.tensor([4, 0, 0, 0, 0, 0])
    assert_matches(loss, reference, [logits.log_softmax(-1)])


def test_every_function_was_checked():
    watch.assert_complete()
