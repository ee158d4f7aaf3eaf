from collections.abc import Sequence
from typing import Any, Literal

from jitops._frameworks import Derivative, Operator
from jitops.ops._arguments import Array, is_channels_last

__all__ = ["grid_sample"]

_MODES = {"bilinear": 0, "nearest": 1, "bicubic": 2}
_PADDINGS = {"zeros": 0, "border": 1, "reflection": 2}


def grid_sample(
    input: Array,
    grid: Array,
    mode: Literal["bilinear", "nearest", "bicubic"] = "bilinear",
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros",
    align_corners: bool = False,
    *,
    channels_last: bool = False,
) -> Array:
    """Samples feature maps at the points of a grid, as `torch.nn.functional.grid_sample` does in two dimensions.

    Both arrays get gradients, and second derivatives unless the mode is bicubic.

    Args:
        input: `[N, C, H, W]`, with any strides.
        grid: `[N, height, width, 2]`, as (x, y), where -1 and 1 are the map's edges. It keeps its own
            precision, whatever the input's. NaN is read as -1.
        mode: How to interpolate. "nearest" rounds halves to even.
        padding_mode: What lies outside the map.
        align_corners: Puts -1 and 1 at the centres of the outermost pixels, instead of their outer edges.
        channels_last: Lays the output out with channels innermost, which is fastest for such an input.

    Returns:
        `[N, C, height, width]`, of the input's dtype.
    """
    if mode not in _MODES:
        raise ValueError(f"grid_sample: mode must be 'bilinear', 'nearest' or 'bicubic', got {mode!r}")
    if padding_mode not in _PADDINGS:
        raise ValueError(f"grid_sample: padding_mode must be 'zeros', 'border' or 'reflection', got {padding_mode!r}")
    output: Array = _SAMPLE(input, grid, _MODES[mode], _PADDINGS[padding_mode], align_corners, channels_last)
    return output


def _refuse_third_derivative(direction: Any) -> None:
    if direction is not None:
        raise NotImplementedError("grid_sample: derivatives beyond the second are not supported")


def _save(input: Any, grid: Any, *rest: Any) -> dict[str, Any]:
    *rules, _, direction = rest
    return {
        "input": input if grid.requires_grad else None,
        "grid": grid,
        "size": input.shape[2:],
        "wants": (input.requires_grad, grid.requires_grad),
        "settings": (*rules, is_channels_last(input)),
        "direction": direction,
    }


def _gradients(
    grad: Any, input: Any, grid: Any, size: Sequence[int], wants: Sequence[bool], settings: Sequence[Any], along: Any
) -> tuple[Any, Any]:
    """The input's and the grid's, or None for one that is not wanted."""
    wants_input, wants_grid = wants
    found = _SPREAD(grad, grid, input, *size, wants_input, wants_grid, *settings, along)
    return found[0] if wants_input else None, found[1] if wants_grid else None


def _first_derivative(
    grad: Any,
    input: Any,
    grid: Any,
    size: Sequence[int],
    wants: Sequence[bool],
    settings: Sequence[Any],
    direction: Any,
) -> dict[str, Any]:
    _refuse_third_derivative(direction)
    grad_input, grad_grid = _gradients(grad, input, grid, size, wants, settings, None)
    return {"input": grad_input, "grid": grad_grid}


def _save_backward(grad: Any, grid: Any, input: Any, *rest: Any) -> dict[str, Any]:
    _, _, gave_input, gave_grid, *rules, _, direction = rest
    return {
        "grad": grad,
        "grid": grid,
        "input": input,
        "gave": (gave_input, gave_grid),
        "wants": (grad.requires_grad, grid.requires_grad, input is not None and input.requires_grad),
        "rules": rules,
        "direction": direction,
    }


def _second_derivative(
    of_grad_input: Any,
    of_grad_grid: Any,
    grad: Any,
    grid: Any,
    input: Any,
    gave: Sequence[bool],
    wants: Sequence[bool],
    rules: Sequence[Any],
    direction: Any,
) -> dict[str, Any]:
    """Each gradient is linear in `grad`, so its derivatives are those of a sampling.

    For the input's, that is a sampling of `of_grad_input`. For the grid's, it is the derivative of the
    input's sampling along `of_grad_grid`.
    """
    _refuse_third_derivative(direction)
    if rules[0] == _MODES["bicubic"]:
        raise NotImplementedError("grid_sample: bicubic sampling has no second derivative here; use mode='bilinear'")
    wants_grad, wants_grid, wants_input = wants
    samplings = [(of_grad_input, None, False)] if gave[0] else []
    if gave[1]:
        samplings.append((input, of_grad_grid, wants_input))

    found: dict[str, Any] = {}
    for source, along, wants_source in samplings:
        terms = {"grad_output": _SAMPLE(source, grid, *rules, is_channels_last(grad), along) if wants_grad else None}
        if wants_source or wants_grid:
            settings = (*rules, is_channels_last(source))
            wanted = (wants_source, wants_grid)
            terms["input"], terms["grid"] = _gradients(grad, source, grid, source.shape[2:], wanted, settings, along)
        found |= {
            name: found[name] + term if name in found else term for name, term in terms.items() if term is not None
        }
    return found


_SAMPLE = Operator("grid_sample", Derivative(_save, _first_derivative))
_SPREAD = Operator("grid_sample_backward", Derivative(_save_backward, _second_derivative))
