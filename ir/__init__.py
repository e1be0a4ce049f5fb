"""MLIR in memory: ops, values, types and attributes, and typed views of the ops that we model."""
