"""Weight files: safetensors in half precision, with a format version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from torch import Tensor, nn

from pianofi.errors import UsageError
from pianofi.files import write_atomically

FORMAT_VERSION = "1"
Network = TypeVar("Network", bound=nn.Module)


def write_tensors(path: Path, tensors: Mapping[str, Tensor], facts: Mapping[str, str] | None = None) -> None:
    from safetensors.torch import save  # not at the top, since training needs only torch and numpy

    halves = {name: value.detach().half().contiguous().cpu() for name, value in tensors.items()}
    # safetensors orders its metadata at random, so a second entry would give equal weights two digests.
    stamp = json.dumps([FORMAT_VERSION, facts], sort_keys=True) if facts else FORMAT_VERSION
    write_atomically(path, save(halves, {"facts" if facts else "format_version": stamp}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "pt") as file:
            metadata, tensors = file.metadata() or {}, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        version, facts = json.loads(metadata["facts"]) if "facts" in metadata else (metadata.get("format_version"), {})
    except (SafetensorError, OSError, ValueError) as error:
        raise UsageError(f"{path}: no weights here") from error
    if version != FORMAT_VERSION:
        raise UsageError(f"{path}: weights of format {version}; this release reads format {FORMAT_VERSION}")
    return tensors, facts


def save_weights(network: nn.Module, path: Path) -> None:
    write_tensors(path, network.state_dict())


def load_weights(network: Network, path: Path) -> Network:
    """Load strictly, and return the network ready for inference."""
    try:
        network.load_state_dict(read_tensors(path)[0])
    except RuntimeError as error:
        raise UsageError(f"{path}: no weights for {type(network).__name__} here") from error
    return network.eval()


def weights_file(shipped: Path, *folders: Path | None) -> Path:
    """The file of the same name in the first of the user's folders that has one, else the shipped file."""
    return next((folder / shipped.name for folder in folders if folder and (folder / shipped.name).exists()), shipped)
