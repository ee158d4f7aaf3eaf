"""The stand-in for transformers: on its real models, and on modules of our own that have its names."""

import os
import sys
from types import ModuleType
from unittest import mock

import pytest
import torch
from torch.nn import functional

from jitops import _imports, compat, ops
from jitops.compat import _notice, _table
from support.environments import enter_virtual_environment, notices
from support.machine import ROOT

# Each is installed apart from our test packages, since mmdet would import it and be seconds slower everywhere.
OLD_HUB = "huggingface-hub==0.36.0 requests charset-normalizer urllib3"
RELEASES = {
    "5.17.0": "tokenizers==0.23.3 huggingface-hub==1.33.0 httpx==0.28.1 httpcore h11 anyio",
    "4.57.6": f"tokenizers==0.22.1 {OLD_HUB}",
    "4.49.0": f"tokenizers==0.21.4 {OLD_HUB}",
    "4.40.2": f"tokenizers==0.19.1 {OLD_HUB}",
}
THOROUGH = bool(os.environ.get("ALL_PACKAGES"))


@pytest.mark.parametrize("release", list(RELEASES)[: None if THOROUGH else 1])
def test_real_models_keep_their_outputs_and_gradients(release, machine):
    wanted = f"transformers=={release} {RELEASES[release]} regex safetensors certifi idna".split()
    target = machine.folder / "installed"
    machine.finish(machine.start(["-m", "pip", "install", "--no-deps", "--no-compile", "--target", target, *wanted]))
    (enter_virtual_environment(machine) / "transformers.pth").write_text(f"{target}\n")
    assert "replaces deformable attention" in machine.jitops("compat", "enable", "--replace", "transformers").stdout
    command = [ROOT / "tests/compat/replace_transformers.py", "cuda" if torch.cuda.is_available() else "cpu"]
    process = machine.finish(machine.start(command + ["--thorough"] * THOROUGH, HF_HUB_OFFLINE=1))
    assert notices(process) == ["jitops: replacing the deformable attention of transformers' models"]
    assert "jitops: leaving" not in process.stderr
    assert {"DeformableDetr", "Mask2Former"} <= {line.split()[0] for line in process.stdout.splitlines()}


def test_it_is_on_only_by_name_and_with_replace():
    assert "transformers" not in _table.checked([])
    assert _table.plans_for("transformers", replace=False) == {}


def attend(value, shapes, locations, weights, counts, align_corners=False):
    """The points of all levels are in one row, and `counts` says how many each level has."""
    maps = value.permute(0, 2, 3, 1).flatten(0, 1).split([int(height * width) for height, width in shapes], 2)
    grids = (2 * locations - 1).transpose(1, 2).flatten(0, 1).split(counts, 2)
    samples = [
        functional.grid_sample(each.unflatten(2, tuple(map(int, shape))), grid, align_corners=align_corners)
        for each, shape, grid in zip(maps, shapes, grids, strict=True)
    ]
    return torch.einsum("nmdqp,nqmp->nqmd", torch.cat(samples, 3).unflatten(0, (len(value), -1)), weights).flatten(2)


def function(value, value_spatial_shapes, sampling_locations, attention_weights):
    levels, points = attention_weights.shape[3:]
    in_a_row = (sampling_locations.flatten(3, 4), attention_weights.flatten(3))
    return attend(value, value_spatial_shapes, *in_a_row, [points] * levels)


def function_v2(value, value_spatial_shapes, sampling_locations, attention_weights, num_points_list, method="default"):
    return attend(
        value, value_spatial_shapes, sampling_locations, attention_weights, num_points_list, method != "default"
    )


@pytest.fixture
def take_over(tmp_path, monkeypatch):
    """Installs the stand-in after a model that it has never heard of was imported, with these contents."""
    (tmp_path / "models" / "novel").mkdir(parents=True)
    package, model = ModuleType("transformers"), ModuleType("transformers.models.novel.modeling_novel")
    package.__path__ = [str(tmp_path)]
    for module in (package, model):
        monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setattr(_imports, "_plans", {})
    monkeypatch.setattr(compat, "_replacing", {})
    monkeypatch.setattr(_notice, "_told", set())

    def take_over(**contents):
        vars(model).update(contents)
        compat.install("transformers", replace=True)
        return model

    return take_over


@pytest.fixture
def operator():
    with mock.patch.object(ops, "ms_deform_attn", wraps=ops.ms_deform_attn) as counted:
        yield counted


SHAPES = [(4, 5), (2, 3)]


def tensors(device="cpu"):
    shapes = [(2, 26, 2, 4), (2, 3, 2, 2, 3, 2), (2, 3, 2, 2, 3)]
    return [torch.rand(shape, device=device, requires_grad=True) for shape in shapes]


def shifted(value, value_spatial_shapes, sampling_locations, attention_weights):
    return function(value, value_spatial_shapes, sampling_locations + 0.001, attention_weights)


def extended(value, value_spatial_shapes, sampling_locations, attention_weights, mask=None):
    return function(value, value_spatial_shapes, sampling_locations, attention_weights)


def failing(value, value_spatial_shapes, sampling_locations, attention_weights):
    raise KeyError("level")


@pytest.mark.parametrize("form", [shifted, extended, failing, "a string"])
def test_a_form_that_is_not_recognised_is_left_alone(take_over, form, capsys):
    assert take_over(multi_scale_deformable_attention=form).multi_scale_deformable_attention is form
    assert "leaving transformers.models.novel.modeling_novel.multi_scale_deformable_attention alone" in (
        capsys.readouterr().err
    )


def test_recognition_draws_no_random_numbers_and_ignores_the_default_device(take_over):
    state = torch.get_rng_state()
    with torch.device("meta"), torch.inference_mode():
        assert take_over(multi_scale_deformable_attention=function).multi_scale_deformable_attention is not function
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("counts", [[3, 3], [2, 4], [5, 1]])
def test_levels_may_differ_in_their_points(take_over, operator, device, counts):
    ours = take_over(multi_scale_deformable_attention_v2=function_v2).multi_scale_deformable_attention_v2
    operator.reset_mock()
    leaves = tensors(device)

    def results(form, **options):
        output = form(leaves[0], SHAPES, *(each.flatten(3, 4) for each in leaves[1:]), counts, **options)
        return output, torch.autograd.grad(output.square().sum(), leaves)

    torch.testing.assert_close(results(ours), results(function_v2), rtol=1e-4, atol=1e-4)
    torch.testing.assert_close(results(ours, method="discrete"), results(function_v2, method="discrete"))
    assert operator.call_count == 1


def test_the_kernel_of_older_releases_is_neither_built_nor_used(take_over, operator):
    class Kernel(torch.autograd.Function):
        @staticmethod
        def forward(
            context,
            value,
            value_spatial_shapes,
            value_level_start_index,
            sampling_locations,
            attention_weights,
            im2col_step,
        ):
            raise AssertionError("the kernel ran")

    model = take_over(
        multi_scale_deformable_attention=function,
        MultiScaleDeformableAttention=None,
        MultiScaleDeformableAttentionFunction=Kernel,
        load_cuda_kernels=lambda: pytest.fail("the kernel was built"),
    )
    operator.reset_mock()
    model.load_cuda_kernels()
    value, *points = tensors()
    output = model.MultiScaleDeformableAttentionFunction.apply(value, torch.tensor(SHAPES), None, *points, 64)
    torch.testing.assert_close(output, function(value, SHAPES, *points))
    assert operator.call_count == 1


def test_shapes_that_do_not_fit_get_the_original_error(take_over):
    ours = take_over(multi_scale_deformable_attention=function).multi_scale_deformable_attention
    value, *points = tensors()
    with pytest.raises(RuntimeError, match="split_sizes"):
        ours(value, [(4, 5), (2, 2)], *points)


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:.*jit.trace")
def test_compile_and_export_keep_the_operator_and_a_trace_does_not(take_over):
    ours = take_over(multi_scale_deformable_attention=function).multi_scale_deformable_attention

    class Layer(torch.nn.Module):
        def forward(self, value, locations, weights):
            return ours(value, SHAPES, locations, weights)

    graphs, inputs = [], tuple(tensors())
    compiled = torch.compile(Layer(), fullgraph=True, backend=lambda graph, _: graphs.append(graph) or graph)
    exported, traced = torch.export.export(Layer(), inputs).module(), torch.jit.trace(Layer(), inputs)
    for module in (compiled, exported, traced):
        torch.testing.assert_close(module(*inputs), function(inputs[0], SHAPES, *inputs[1:]))
    assert ["ms_deform_attn" in each.code for each in (graphs[0], exported, traced)] == [True, True, False]
