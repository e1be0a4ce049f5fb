"""The passes. Each is a module with `run(module, solver)`, which applies derived rows in place."""
