"""Replaces parts of torch.cuda."""

import sys
from collections.abc import Callable
from typing import Any, NoReturn

import torch


def replace_in_cuda(**replacements: Any) -> None:
    """Also in the submodules of torch.cuda, which have imported these names from each other."""
    submodules = [module for name, module in sys.modules.items() if name.startswith("torch.cuda.")]
    for name, replacement in replacements.items():
        original = vars(torch.cuda).get(name)
        setattr(torch.cuda, name, replacement)
        for module in submodules:
            if original is not None and vars(module).get(name) is original:
                setattr(module, name, replacement)


def replace_in_accelerator(**replacements: Any) -> None:
    """torch.accelerator came with torch 2.6, and has grown since."""
    names = vars(torch.accelerator) if hasattr(torch, "accelerator") else {}
    names.update({name: replacement for name, replacement in replacements.items() if name in names})


def refusal(subject: str) -> Callable[..., NoReturn]:
    def refuse(*_arguments: Any, **_keywords: Any) -> NoReturn:
        raise RuntimeError(f"jitops emulate does not support {subject}; this needs a real GPU")

    return refuse
