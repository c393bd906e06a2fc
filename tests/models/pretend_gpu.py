"""A second device for machines that have none. Its tensors compute on the CPU, but keep a GPU's rules.

They refuse to be mixed with the CPU's, or to be read by numpy. That finds a misplaced tensor, and no fault of CUDA's.
"""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

DEVICE = torch.device("meta")
aten = torch.ops.aten
INDEXING = (aten.index.Tensor, aten.index_put_.default, aten.index_put.default, aten._index_put_impl_.default)


class Away(torch.Tensor):
    @staticmethod
    def __new__(cls, inner):
        tensor = torch.Tensor._make_wrapper_subclass(
            cls, inner.shape, inner.stride(), inner.storage_offset(), dtype=inner.dtype, device=DEVICE
        )
        tensor.inner = inner
        return tensor

    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        return run(function, args, kwargs or {})


def run(function, args, kwargs):
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    away = any(isinstance(tensor, Away) for tensor in tensors)
    if away and function is not aten.copy_.default:
        # Only lone numbers, and the indices into a tensor that is away, may come from the CPU.
        checked = [args[0], *args[2:3]] if function in INDEXING else tensors
        assert all(isinstance(tensor, Away) or tensor.ndim == 0 for tensor in checked), f"{function} mixes devices"
    if kwargs.get("device") is not None:
        away, kwargs = kwargs["device"] == DEVICE, kwargs | {"device": torch.device("cpu")}
    plain = tree_map(lambda leaf: leaf.inner if isinstance(leaf, Away) else leaf, (args, kwargs))
    result = function(*plain[0], **plain[1])
    if function._schema.name.endswith("_") and isinstance(result, torch.Tensor):
        return args[0]
    return tree_map(lambda leaf: Away(leaf) if away and isinstance(leaf, torch.Tensor) else leaf, result)


class Operations(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = run(function, args, kwargs or {})
        self.count += isinstance(result, Away)
        return result


class Literals(TorchFunctionMode):
    """torch fills a tensor from Python values below the dispatcher, where this device has no memory."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is torch.Tensor.new_tensor:
            return torch.tensor(args[1], dtype=args[0].dtype).to(args[0].device)
        if function in (torch.Tensor.__getitem__, torch.Tensor.__setitem__) and isinstance(args[0], Away):
            index = torch.tensor(args[1]) if isinstance(args[1], list) else args[1]
            value = [torch.as_tensor(value, dtype=args[0].dtype) for value in args[2:]]
            return function(args[0], index, *value)
        if function is torch.Tensor.tolist and isinstance(args[0], Away):
            return args[0].inner.tolist()
        return function(*args, **(kwargs or {}))
