"""Compares small models, with random weights, with and without the stand-in, which must be enabled.

    python replace_transformers.py DEVICE [--thorough] [MODEL ...]

A thorough run takes more models, and compiles and exports them.
"""

import sys
from contextlib import contextmanager, nullcontext
from unittest import mock

import torch
import transformers

from jitops import ops
from jitops.compat._transformers import attention

DEVICE, THOROUGH = sys.argv[1], "--thorough" in sys.argv
SIZES = {"encoder_layers": 1, "decoder_layers": 2, "num_queries": 6}
DETR = SIZES | {"d_model": 32, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
DETR |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
REAL_TIME = DETR | {"encoder_in_channels": [8] * 3, "encoder_hidden_dim": 32, "decoder_in_channels": [32] * 3}
SEGMENTER = SIZES | {"hidden_dim": 32, "dim_feedforward": 16, "encoder_feedforward_dim": 16, "num_attention_heads": 2}


def resnet(*stages, kind="ResNetConfig"):
    features = [f"stage{stage}" for stage in stages]
    return getattr(transformers, kind)(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_features=features)


def swin(*stages):
    features = [f"stage{stage}" for stage in stages]
    return transformers.SwinConfig(embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, window_size=2, out_features=features)


def deformable_detr():
    old = {"use_timm_backbone": False, "use_pretrained_backbone": False, "backbone": None}
    return DETR | {"backbone_config": resnet(2, 3, 4)} | (old if transformers.__version__.startswith("4") else {})


def real_time(**more):
    return REAL_TIME | {"backbone_config": resnet(2, 3, 4, kind="RTDetrResNetConfig")} | more


def grounding_dino():
    text = {"vocab_size": 1100, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    return DETR | {"backbone_config": swin(2, 3, 4), "text_config": text | {"intermediate_size": 8}}


def one_former():
    widths = {"conv_dim": 32, "mask_dim": 32, "task_seq_len": 4, "query_dec_layers": 1}
    return SEGMENTER | widths | {"backbone_config": swin(1, 2, 3, 4)}


# For each model, its settings and any input besides the images. The first three have one form of the attention each.
MODELS = {
    "DeformableDetr": (deformable_detr, {}),
    "Mask2Former": (lambda: SEGMENTER | {"backbone_config": resnet(1, 2, 3, 4), "feature_size": 32}, {}),
    "DFine": (lambda: real_time(decoder_n_points=[2, 4, 2]), {}),
    "RTDetr": (real_time, {}),
    "RTDetrV2": (real_time, {}),
    "GroundingDino": (grounding_dino, {"input_ids": torch.tensor([[101, 7, 1012, 102]] * 2)}),
    "OneFormer": (one_former, {"task_inputs": torch.arange(8).view(2, 4)}),
}


class Outputs(torch.nn.Module):
    """A model's float outputs, as a plain tuple."""

    def __init__(self, name):
        super().__init__()
        torch.manual_seed(0)
        settings, inputs = MODELS[name]
        self.model = getattr(transformers, f"{name}Model")(getattr(transformers, f"{name}Config")(**settings()))
        self.inputs = {key: value.to(DEVICE) for key, value in inputs.items()}
        # Fresh offsets put samples exactly on pixels, where the gradient has two values.
        for parameter in self.parameters():
            parameter.data += 0.05 * torch.randn_like(parameter)
        self.to(DEVICE).eval()

    def forward(self, images):
        found = self.model(pixel_values=images, **self.inputs)
        return tuple(value for key, value in found.items() if torch.is_tensor(value) and is_smooth(key))


def is_smooth(key):
    return "hidden_state" in key or "queries" in key or "mask_features" in key


@contextmanager
def running(replaced):
    """Checks that jitops' operator runs if and only if `replaced`."""
    shipped = nullcontext() if replaced else mock.patch.object(attention, "_are_ordinary", return_value=False)
    with shipped, mock.patch.object(ops, "ms_deform_attn", wraps=ops.ms_deform_attn) as operator:
        yield
    assert operator.called == replaced


def results(module, images):
    """Among all the gradients, a wrong one for the few offsets could hide, so those are also listed apart."""
    outputs = module(images)
    loss = sum((each * torch.arange(each.numel(), device=DEVICE).sin().view(each.shape)).sum() for each in outputs)
    parameters = {key: value for key, value in module.named_parameters() if value.requires_grad}
    gradients = torch.autograd.grad(loss, list(parameters.values()), materialize_grads=True)
    offsets = [each for key, each in zip(parameters, gradients, strict=True) if "sampling_offsets" in key]
    return {"outputs": outputs, "gradients": gradients, "offsets": offsets}


def error(got, want):
    got, want = (torch.cat([each.detach().double().flatten() for each in tensors]) for tensors in (got, want))
    return float((got - want).norm() / want.norm())


def compare(name):
    module, images = Outputs(name), torch.randn(2, 3, 64, 96, device=DEVICE)
    with running(replaced=False):
        shipped = results(module, images)
    with running(replaced=True):
        errors = {key: error(ours, shipped[key]) for key, ours in results(module, images).items()}
    outputs = shipped["outputs"]

    mixed = {}
    for replaced in (False, True):
        with running(replaced), torch.autocast(DEVICE, torch.bfloat16):
            mixed[replaced] = error(module(images), outputs)
    assert mixed[True] <= 1.5 * mixed[False], (name, mixed)

    if THOROUGH and name in list(MODELS)[:3] and not transformers.__version__.startswith("4"):
        compiled = results(torch.compile(module, backend="aot_eager"), images)
        errors |= {f"compiled {key}": error(ours, shipped[key]) for key, ours in compiled.items()}
        program = torch.export.export(module, (images,))
        assert "jitops.ms_deform_attn" in program.graph_module.print_readable(print_output=False)
        errors["exported"] = error(program.module()(images), outputs)
    print(name, {key: f"{value:.0e}" for key, value in errors.items()}, flush=True)
    assert max(errors.values()) < 1e-4, (name, errors)


torch.set_num_threads(2)
torch.backends.cudnn.allow_tf32 = False
for name in [name for name in sys.argv if name in MODELS] or list(MODELS)[: None if THOROUGH else 3]:
    if hasattr(transformers, f"{name}Model"):
        compare(name)
