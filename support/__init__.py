"""Errors, timing, the cache and child processes. Nothing here knows of MLIR or Datalog."""

VERSION = "0.1.0"
