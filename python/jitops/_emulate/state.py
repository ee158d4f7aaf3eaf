"""Whether CPU tensors pose as CUDA ones in this process. Importing this does not import torch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch


@dataclass
class Posing:
    gpus: int = 1
    launches_on_driver: bool = False

    def device_of(self, tensor: "torch.Tensor") -> int:
        """The index of the GPU that the tensor poses on, or -1."""
        from jitops._emulate import marks

        return marks.gpu_of(tensor)

    def pose(self, tensor: "torch.Tensor", index: int) -> None:
        """Makes a CPU tensor, and every other view of its memory, pose on that GPU."""
        from jitops._emulate import marks

        marks.pose(tensor, index)


posing: Posing | None = None
