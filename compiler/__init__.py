"""Drives IREE's pipeline around our passes. Nothing outside this folder runs a pass of IREE's."""
