import pytest
import torch
from scipy import ndimage

from packages.compare import assert_equal
from packages.watch import Watch, import_without_parent

extension = import_without_parent("sam2._C")
watch = Watch(extension)


@pytest.mark.parametrize("density", [0.25, 0.5])
def test_components_and_their_areas_are_scipys(density):
    masks = (torch.rand(2, 1, 38, 70) < density).to(torch.uint8)
    labels, areas = extension.get_connected_componnets(masks.cuda())
    for mask, label, area in zip(masks[:, 0], labels.cpu()[:, 0], areas[:, 0], strict=True):
        expected = torch.from_numpy(ndimage.label(mask.numpy(), torch.ones(3, 3).numpy())[0]).long()
        pairs = set(zip(label.flatten().tolist(), expected.flatten().tolist(), strict=True))
        assert len(pairs) == len(label.unique()) == len(expected.unique())
        assert_equal(label > 0, mask > 0)
        assert_equal(area, expected.flatten().bincount()[expected] * mask)


def test_its_assertions_raise():
    with pytest.raises(RuntimeError, match="height must be an even number"):
        extension.get_connected_componnets(torch.zeros(1, 1, 3, 4, dtype=torch.uint8, device="cuda"))


def test_every_function_was_checked():
    watch.assert_complete()
