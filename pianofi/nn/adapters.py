"""LoRA adapter files. peft trains them; using one needs only its sum with the base, which costs nothing per song."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn

from pianofi.errors import UsageError
from pianofi.nn.weights import read_tensors, write_tensors

SUFFIX = ".lora.safetensors"
DOWN, UP = ".lora_A.weight", ".lora_B.weight"  # peft's names


def save_adapter(path: Path, tensors: Mapping[str, Tensor], scale: float, bases: Mapping[str, str]) -> None:
    """`bases` has the digest of each weight file that it was trained with, by the file's stem."""
    write_tensors(path, tensors, {"scale": str(scale)} | {f"base:{stem}": digest for stem, digest in bases.items()})


def bases_of(path: Path) -> dict[str, str]:
    metadata = read_tensors(path)[1]
    return {name.removeprefix("base:"): digest for name, digest in metadata.items() if name.startswith("base:")}


@torch.no_grad()
def merge_adapter(network: nn.Module, path: Path) -> None:
    tensors, metadata = read_tensors(path)
    try:
        for layer in {name.removesuffix(DOWN).removesuffix(UP) for name in tensors}:
            weight = network.get_parameter(f"{layer}.weight")
            weight.addmm_(
                tensors[layer + UP].to(weight), tensors[layer + DOWN].to(weight), alpha=float(metadata["scale"])
            )
    except (AttributeError, KeyError, RuntimeError, ValueError) as error:
        raise UsageError(f"{path}: not an adapter for {type(network).__name__}") from error
