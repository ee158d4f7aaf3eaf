"""Saves a scripted Mask R-CNN with seeded random weights, an image, and what torchvision detects in it."""

import argparse

import torch
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone


def export(path: str, device: str) -> None:
    torch.manual_seed(0)
    backbone = resnet_fpn_backbone(backbone_name="resnet18", weights=None, trainable_layers=5)
    model = MaskRCNN(
        backbone, num_classes=5, min_size=160, max_size=224, rpn_post_nms_top_n_test=100, box_detections_per_img=20
    )
    image = torch.rand(3, 160, 224).to(device)
    torch.backends.cudnn.allow_tf32 = False  # it would magnify differences in the last bit
    with torch.no_grad():
        (found,) = model.to(device).eval()([image])
    for name, tensor in {"image": image, **found}.items():
        model.register_buffer(f"sample_{name}", tensor)
    torch.jit.script(model).save(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("device", nargs="?", default="cpu")
    export(**vars(parser.parse_args()))
