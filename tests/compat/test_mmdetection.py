"""mmdetection 3's own configurations, made small, train and predict on mmcv-lite."""

import importlib
from pathlib import Path

import pytest
import torch

from support.stand_ins import count_mmcv_calls

POOLING = {"nms", "roi_align_forward", "roi_align_backward"}
DEFORMABLE = {"modulated_deform_conv_forward", "modulated_deform_conv_backward"}
FOCAL_LOSS = {"sigmoid_focal_loss_forward", "sigmoid_focal_loss_backward"}
ATTENTION = {"ms_deform_attn_forward", "ms_deform_attn_backward"}

# Each model's configuration, and the functions that it needs.
MODELS = {
    "mask-rcnn": ("mask_rcnn/mask-rcnn_r50_fpn_1x_coco.py", POOLING),
    "retinanet": ("retinanet/retinanet_r50_fpn_1x_coco.py", {"nms"} | FOCAL_LOSS),
    "dcnv2": ("dcnv2/faster-rcnn_r50-mdconv-c3-c5_fpn_1x_coco.py", POOLING | DEFORMABLE),
    "dino": ("dino/dino-4scale_r50_8xb2-12e_coco.py", ATTENTION | FOCAL_LOSS),
}
SMALLER = {
    "num": 16,
    "nms_pre": 50,
    "max_per_img": 10,
    "score_thr": 0.0,
    "num_layers": 1,
    "num_queries": 20,
    "num_dn_queries": 8,
    "feedforward_channels": 32,
    "fc_out_channels": 32,
    "conv_out_channels": 16,
    "stacked_convs": 1,
}
HEIGHT, WIDTH = 64, 96


@pytest.fixture
def calls(monkeypatch):
    return count_mmcv_calls(monkeypatch)


@pytest.fixture(autouse=True)
def _one_thread():
    """Thousands of tiny layers spend their time waiting for a second thread, if the machine is busy."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def shrink(config):
    for key, value in config.items():
        if isinstance(value, dict):
            shrink(value)
        elif key in SMALLER:
            config[key] = SMALLER[key]


def build(name, device):
    import mmdet
    from mmdet.registry import MODELS as REGISTRY
    from mmdet.utils import register_all_modules
    from mmengine import Config

    register_all_modules()
    config = Config.fromfile(Path(mmdet.__file__).parent / ".mim" / "configs" / MODELS[name][0]).model
    shrink(config)
    config.backbone.update(base_channels=8, init_cfg=None, zero_init_residual=False, norm_eval=False, frozen_stages=-1)
    config.neck.in_channels = [channels // 8 for channels in config.neck.in_channels]
    torch.manual_seed(0)
    model = REGISTRY.build(config)
    model.init_weights()
    return model.to(device)


def batch():
    from mmdet.structures import DetDataSample
    from mmdet.structures.mask import BitmapMasks
    from mmengine.structures import InstanceData

    def sample():
        shape = HEIGHT, WIDTH
        objects = InstanceData(
            bboxes=torch.tensor([[4.0, 6, 40, 44], [30, 10, 90, 60]]),
            labels=torch.tensor([1, 7]),
            masks=BitmapMasks(torch.randint(2, (2, *shape), dtype=torch.uint8).numpy(), *shape),
        )
        return DetDataSample(
            metainfo={"img_shape": shape, "ori_shape": shape, "scale_factor": (1.0, 1.0)}, gt_instances=objects
        )

    return {"inputs": [torch.rand(3, HEIGHT, WIDTH) * 255 for _ in range(2)], "data_samples": [sample(), sample()]}


def train_step(model):
    """Returns the loss, and how the backbone's weights moved."""
    from mmengine.optim import OptimWrapper

    def weights():
        return torch.nn.utils.parameters_to_vector(model.backbone.parameters()).detach()

    before = weights()
    loss = model.train_step(batch(), OptimWrapper(torch.optim.SGD(model.parameters(), lr=1e-3)))["loss"]
    return loss.detach(), weights() - before


@pytest.mark.parametrize("name", MODELS)
def test_trains_and_predicts(calls, device, name):
    model = build(name, device)
    loss, movement = train_step(model)
    assert loss.isfinite()
    assert movement.isfinite().all()
    assert movement.any()
    with torch.no_grad():
        predictions = [each.pred_instances for each in model.eval().test_step(batch())]
    assert [len(each) for each in predictions] == [10, 10]
    assert all(each.bboxes.isfinite().all() for each in predictions)
    # On the CPU, mmdetection and mmcv compute these two in plain PyTorch.
    needed = MODELS[name][1] - (FOCAL_LOSS | ATTENTION if device == "cpu" else set())
    assert set(calls) == {(function, device) for function in needed}


@pytest.mark.parametrize("name", ["retinanet", "dino"])
def test_the_gpus_path_agrees_with_plain_pytorch(calls, monkeypatch, name):
    attention = importlib.import_module("mmcv.ops.multi_scale_deform_attn")
    focal = importlib.import_module("mmdet.models.losses.focal_loss")

    def attend(value, shapes, locations, weights):
        starts = shapes.prod(1).cumsum(0) - shapes.prod(1)
        return attention.MultiScaleDeformableAttnFunction.apply(value, shapes, starts, locations, weights, 64)

    def focal_loss(logits, one_hot, *arguments, **keywords):
        labels = torch.where(one_hot.any(1), one_hot.argmax(1), logits.shape[1])
        return focal.sigmoid_focal_loss(logits, labels, *arguments, **keywords)

    plain_loss, plain_movement = train_step(build(name, "cpu"))
    monkeypatch.setattr(attention, "multi_scale_deformable_attn_pytorch", attend)
    monkeypatch.setattr(focal, "py_sigmoid_focal_loss", focal_loss)
    loss, movement = train_step(build(name, "cpu"))
    assert {function for function, _ in calls} == MODELS[name][1] - {"nms"}
    torch.testing.assert_close(loss, plain_loss, rtol=1e-5, atol=0)
    assert (movement - plain_movement).norm() < 1e-3 * plain_movement.norm()
