"""The translators of ops, a file per dialect. Importing this package registers them all."""

from lastuse.backend.ops import arith, control, dispatch, host, linalg, stream, tensor

__all__ = ["arith", "control", "dispatch", "host", "linalg", "stream", "tensor"]
