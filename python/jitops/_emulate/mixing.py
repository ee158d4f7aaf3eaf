"""Refuses a call whose tensors are on different devices, as torch does with a real GPU."""

from typing import Any

import torch

from jitops._emulate import devices, marks

# Those that copy between devices, read only another tensor's shape, or take lengths or seeds on the CPU.
_MAY_MIX = frozenset(
    """
    __set__ __setstate__ _ctc_loss _foreach_copy_ _has_compatible_shallow_copy_type _make_subclass
    _pack_padded_sequence _pad_packed_sequence _to_copy backward copy_ ctc_loss expand_as grad gru is_same_size
    is_set_to lstm module_load new_tensor reshape_as resize_as_ rnn_relu rnn_tanh tensor_split to type_as view_as
    """.split()  # noqa: SIM905
)
# A GPU's tensor takes indices from the CPU, and an assignment to a slice is a copy.
_INDEXING = frozenset({"__getitem__", "__setitem__", "index", "index_put", "index_put_", "_index_put_impl_"})


def check(name: str, arguments: tuple[Any, ...], tensors: list[torch.Tensor], gpu: int) -> None:
    """`gpu` is that of one of the tensors."""
    if name in _MAY_MIX or not tensors:
        return
    if name in _INDEXING:
        if marks.gpu_of(tensors[0]) != marks.CPU:
            return
        tensors = marks.tensors_in(*arguments[:2])
        gpu = marks.first_gpu([each for each in tensors if each.dim() > 0])
        if gpu == marks.CPU:
            return
    for tensor in tensors:
        other = marks.gpu_of(tensor)
        if other != gpu and (other != marks.CPU or _needs_a_device(tensor)):
            raise RuntimeError(
                "Expected all tensors to be on the same device, but found at least two devices,"
                f" {devices.device_at(gpu)} and {devices.device_at(other)}! (in {name})"
            )


def _needs_a_device(tensor: torch.Tensor) -> bool:
    """One element may be serving as a number, and the wrappers of vmap have no memory to mark."""
    with torch._C.DisableTorchFunction():
        return tensor.numel() > 1 and not tensor.is_meta and marks.storage_of(tensor) is not None
