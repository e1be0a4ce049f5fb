"""What the code of a dispatch sees of its operands and results."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from lastuse.backend.storage import Storage
from lastuse.backend.values import Array, Trap, poison


@dataclass(eq=False, slots=True)
class Port:
    """The memory of one operand or result."""

    array: Array
    #: A new result that is not yet poisoned, which saves a pass if one store covers all of it.
    blank: bool = False

    def settle(self) -> Array:
        if self.blank:
            self.array.fill(poison(self.array.dtype))
            self.blank = False
        return self.array


@dataclass(eq=False, slots=True)
class Binding:
    """A `!iree_tensor_ext.dispatch.tensor`: a port, seen as a tensor."""

    port: Port
    array: Array
    access: str

    def read(self) -> Array:
        if self.access == "writeonly":
            raise Trap("read of a writeonly binding")
        self.port.settle()
        return self.array

    def prepare_write(self, part: Array) -> Array:
        """Return `part`, a view of this binding, which the caller must overwrite entirely."""
        if self.access == "readonly":
            raise Trap("write to a readonly binding")
        if not part.flags.writeable:
            raise Trap("write to an operand of the dispatch that is not tied to a result")
        if part.nbytes == self.port.array.nbytes:
            self.port.blank = False
        self.port.settle()
        return part

    def store(self, tensor: Array, select: Callable[[Array], Array]) -> None:
        # NumPy skips this if the tensor was computed in place.
        _same_shape(tensor, self.prepare_write(select(self.array)))[...] = tensor


@dataclass(eq=False, slots=True)
class EncodedBinding:
    """A binding whose elements are packed, padded or tiled. `data` sees it as bytes."""

    data: Binding
    storage: Storage
    shape: tuple[int, ...]

    def read(self) -> Array:
        return self.storage.decode(self.data.read(), self.shape)

    def store(self, tensor: Array, select: Callable[[Array], Array]) -> None:
        self.data.port.settle()
        whole = self.storage.decode(self.data.array, self.shape)
        _same_shape(tensor, select(whole))[...] = tensor
        self.data.store(self.storage.encode(whole), lambda data: data)


def _same_shape(tensor: Array, part: Array) -> Array:
    if tensor.shape != part.shape:
        raise Trap(f"store of shape {list(tensor.shape)} to shape {list(part.shape)}")
    return part
