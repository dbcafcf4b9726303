"""Weight files: safetensors in half precision, with a format version."""

from pathlib import Path
from typing import TypeVar

from torch import nn

from pianofi.errors import UsageError
from pianofi.files import write_atomically

FORMAT_VERSION = "1"
Network = TypeVar("Network", bound=nn.Module)


def save_weights(network: nn.Module, path: Path) -> None:
    from safetensors.torch import save  # not at the top, since training needs only torch and numpy

    tensors = {name: value.half().contiguous().cpu() for name, value in network.state_dict().items()}
    write_atomically(path, save(tensors, {"format_version": FORMAT_VERSION}))


def load_weights(network: Network, path: Path) -> Network:
    """Load strictly, and return the network ready for inference."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "pt") as file:
            if (version := (file.metadata() or {}).get("format_version")) != FORMAT_VERSION:
                raise UsageError(f"{path}: weights of format {version}; this release reads format {FORMAT_VERSION}")
            network.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
    except (SafetensorError, RuntimeError, OSError) as error:
        raise UsageError(f"{path}: no weights for {type(network).__name__} here") from error
    return network.eval()


def weights_file(shipped: Path, folder: Path | None) -> Path:
    """The file of the same name in the user's folder of weights if there is one, else the shipped file."""
    return folder / shipped.name if folder and (folder / shipped.name).exists() else shipped
