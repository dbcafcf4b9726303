"""A pretended CUDA device. It computes on the CPU, and refuses what CUDA refuses: mixing devices, and `.numpy()`."""

from collections import Counter

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CUDA = torch.device("cuda")
CROSSING = ("__set__", "__setitem__", "copy_", "_has_compatible_shallow_copy_type", "_parse_to")  # may mix devices


def is_far(tensor):
    return getattr(tensor.untyped_storage(), "far", False)


class PretendedCuda(TorchFunctionMode):
    """Holds for the thread that enters it. `calls` counts the functions that ran on the device."""

    def __init__(self):
        super().__init__()
        self.calls = Counter()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        attribute = function.__self__.__name__ if name == "__get__" else None
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        far = any(map(is_far, tensors))
        if far and attribute in ("device", "is_cpu"):
            return attribute == "device" and CUDA
        if name in CROSSING:
            return function(*args, **kwargs)
        if far and name in ("numpy", "__array__"):
            raise TypeError("a CUDA tensor cannot become an array")
        if name in ("to", "cpu"):
            places = [each for each in args[1:] if isinstance(each, torch.device)]
            far = name == "to" and (places[0] == CUDA if places else far)
            args = [torch.device("cpu") if isinstance(each, torch.device) else each for each in args]
            result = function(*args, **kwargs).clone()
        else:
            mixed = tensors[:1] if name == "__getitem__" else [each for each in tensors if each.dim()]
            if far and not all(map(is_far, mixed)):
                raise RuntimeError(f"{name} got tensors on two devices")
            if kwargs.get("device") is not None:
                far, kwargs["device"] = kwargs["device"] == CUDA, "cpu"
            result = function(*args, **kwargs)
        self.calls[name] += far
        for each in tree_leaves(result):
            if isinstance(each, torch.Tensor):
                each.untyped_storage().far = far
        return result
