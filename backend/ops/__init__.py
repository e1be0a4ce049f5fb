"""The translators of ops, a file per dialect. Importing this package registers them all."""

from lastuse.backend.ops import (  # noqa: F401
    affine,
    arith,
    check,
    control,
    dispatch,
    flow,
    host,
    linalg,
    linalg_ext,
    memref,
    packing,
    stream,
    tensor,
    transfer,
    vector,
)
