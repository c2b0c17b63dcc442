"""Any PyTorch module as the network. torch is imported only when one is used."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

_LOCK = Lock()  # torch has one generator for all threads, and a module has one set of weights


@dataclass(repr=False, eq=False)
class TorchNetwork(BaseEstimator):
    """A PyTorch module, which the machines' gradient trains on the CPU or GPU where it lives.

    It needs the extra ``torch``. Each fold trains a copy, from the module's present weights, and
    leaves frozen ones alone. Afterwards the copies are ``block.module`` for each ``block`` in
    ``model_.blocks``. A model with one holds code, so save it with joblib, not ``save_model``.

    Adam keeps the trainable weights in single precision. Its default rate suits a small new
    module; for a pretrained one, pass something like ``JointDescent(learning_rate=1e-4)``.

    Parameters
    ----------
    module : torch.nn.Module
        It takes a batch of flat rows and returns their features, which are flattened if need be.
        For images, begin with ``nn.Unflatten``.
    scaling : {"columns", "shared", None}
        The rows that it gets have each column standardised, or all by one mean and deviation, as
        pixels need, or are as you gave them but for gaps, as a pretrained module may need.
    """

    module: Any
    scaling: str | None = "columns"

    def start(self, X: np.ndarray, rng: np.random.Generator) -> "Adapter":
        try:
            import torch
        except ImportError as error:
            raise ImportError("TorchNetwork needs PyTorch: pip install torch") from error
        if not isinstance(self.module, torch.nn.Module):
            raise ValueError(f"module must be a torch.nn.Module; got {self.module!r}.")
        adapter = Adapter(deepcopy(self.module).eval(), np.zeros(0, np.float32))
        try:
            with _LOCK, adapter.seeded(rng), torch.no_grad():  # a lazy module makes its weights
                adapter.run(X[:2])
        except RuntimeError as error:
            raise ValueError(
                f"The module failed on rows of {X.shape[1]} inputs: {error}"
            ) from error
        adapter.parameters = _flatten(adapter.weights)
        return adapter


@dataclass
class Adapter:
    """A module, and a flat copy of its trainable weights that overwrites them in each pass."""

    module: Any
    parameters: np.ndarray

    @property
    def weights(self) -> list[Any]:
        return [weight for weight in self.module.parameters() if weight.requires_grad]

    @property
    def home(self) -> Any:
        """A tensor with the module's device and precision."""
        import torch

        tensors = *self.module.parameters(), *self.module.buffers(), torch.zeros(0)
        first = next(tensor for tensor in tensors if tensor.dtype.is_floating_point)
        return torch.zeros(0, dtype=first.dtype, device=first.device)  # a lazy one has no values

    @contextmanager
    def seeded(self, rng: np.random.Generator | None) -> Iterator[None]:
        """Let ``rng`` decide the module's random numbers, and leave the caller's as they were."""
        import torch

        device = self.home.device
        others = [] if device.type == "cpu" else [device]
        with torch.random.fork_rng(others, rng is not None, device_type=device.type):
            if rng is not None:
                seed = int(rng.integers(2**63))
                torch.default_generator.manual_seed(seed)
                for other in others:  # torch.manual_seed would seed every GPU
                    state = torch.Generator(other).manual_seed(seed).get_state()
                    getattr(torch, other.type).set_rng_state(state, other)
            yield

    def run(self, X: np.ndarray) -> Any:
        outputs = self.module(self.home.new_tensor(X))
        is_tensor = hasattr(outputs, "detach")
        # A module that ends in squeeze() drops the axis of a single row.
        if not is_tensor or (len(X) != 1 and outputs.shape[:1] != (len(X),)):
            got = getattr(outputs, "shape", type(outputs).__name__)
            raise ValueError(f"The module must return one tensor of {len(X)} rows; got {got}.")
        return outputs.reshape(len(X), -1)

    def forward(
        self, X: np.ndarray, rng: np.random.Generator | None = None
    ) -> tuple[Any, np.ndarray]:
        """The module's output, and that as an array. Given ``rng``, it is in training mode."""
        import torch

        with _LOCK, self.seeded(rng), torch.set_grad_enabled(rng is not None):
            weights = self.weights
            flat = self.home.new_tensor(self.parameters)
            for weight, part in zip(weights, flat.split([w.numel() for w in weights])):
                weight.data.copy_(part.view(weight.shape))
            self.module.train(rng is not None)
            for part in self.module.modules():  # a frozen batch norm keeps its statistics too
                own = list(part.parameters(recurse=False))
                frozen = len(own) > 0 and not any(weight.requires_grad for weight in own)
                # cuDNN backpropagates through a recurrent layer only in training mode.
                if frozen and not isinstance(part, torch.nn.RNNBase):
                    part.training = False
            outputs = self.run(X)
        return outputs, _flatten([outputs]).reshape(outputs.shape).astype(X.dtype)

    def backward(self, memory: Any, gradient: np.ndarray) -> np.ndarray:
        """Hand the ``gradient`` in the features to autograd."""
        import torch

        if not self.weights:
            return np.zeros(0)
        if not memory.requires_grad:
            raise ValueError(
                "No gradient reaches the module's weights. Look for detach, no_grad or "
                "inference_mode, or else freeze them with requires_grad_(False)."
            )
        pull = memory.new_tensor(gradient)
        return _flatten(torch.autograd.grad(memory, self.weights, pull, materialize_grads=True))


def _flatten(tensors: Any) -> np.ndarray:
    parts = [tensor.detach().cpu().double().numpy().ravel() for tensor in tensors]
    return np.concatenate([np.zeros(0), *parts])
