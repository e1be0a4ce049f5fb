"""Times the calls of one model on one runtime, checks its results, and prints the figures as JSON.

Each measurement needs a process of its own: the state of `malloc` changes the time, and IREE reads
the number of its threads once.
"""

import argparse
import json
import os
import time
from pathlib import Path

import numpy as np

TOLERANCE = 2e-3


def arrays(path):
    with np.load(path) as archive:
        return list(archive.values())


def check(results, folder):
    for result, expected in zip(results, arrays(folder / "expected.npz"), strict=True):
        np.testing.assert_allclose(result, expected, rtol=TOLERANCE, atol=TOLERANCE)


def least_seconds(call, clock, repeats):
    def seconds():
        start = clock()
        call()
        return clock() - start

    return min(seconds() for _ in range(repeats))


def on_iree(options):
    import iree.runtime as runtime

    threaded = options.threads > 1
    runtime.flags.parse_flags(f"--task_topology_group_count={options.threads}")
    driver = runtime.get_driver("local-task" if threaded else "local-sync")
    device = driver.create_default_device(allocators=["caching"] * options.caching)
    config = runtime.Config(device=device)
    module = runtime.VmModule.copy_buffer(config.vm_instance, options.vmfb.read_bytes())
    main = runtime.load_vm_module(module, config)["main"]
    inputs = arrays(options.folder / "inputs.npz")
    buffers = [runtime.asdevicearray(device, array) for array in inputs]

    def checked_call():
        results = main(*buffers)
        results = results if isinstance(results, tuple) else [results]
        check([result.to_host() for result in results], options.folder)
        np.testing.assert_equal([buffer.to_host() for buffer in buffers], inputs)

    def counted(what):
        return device.allocator.statistics[f"device_bytes_{what}"]

    before = counted("allocated")
    checked_call()
    figures = {"peak_bytes": counted("peak"), "allocated_bytes": counted("allocated") - before}
    clock = time.perf_counter if threaded else time.process_time
    seconds = least_seconds(lambda: main(*buffers), clock, options.repeats)
    checked_call()
    return {"seconds": seconds, **figures}


def on_xla(options):
    """XLA plans all its buffers ahead, so its peak is the size of that plan."""
    import jax

    from examples.large.models import build

    jitted, arguments = build(options.folder.name)
    compiled, buffers = jitted.lower(*arguments).compile(), jax.device_put(arguments)
    check(compiled(*buffers), options.folder)
    seconds = least_seconds(
        lambda: jax.block_until_ready(compiled(*buffers)), time.process_time, options.repeats
    )
    plan = compiled.memory_analysis()
    allocated = plan.output_size_in_bytes + plan.temp_size_in_bytes - plan.alias_size_in_bytes
    peak = plan.argument_size_in_bytes + allocated
    return {"seconds": seconds, "peak_bytes": peak, "allocated_bytes": allocated}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="one that examples/large/models.py wrote")
    parser.add_argument("vmfb", type=Path, nargs="?", help="without it, XLA runs the model")
    parser.add_argument("--caching", action="store_true", help="use IREE's caching allocator")
    parser.add_argument("--threads", type=int, default=1, help="above 1, the time is wall time")
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-options.threads :])
    print(json.dumps(on_iree(options) if options.vmfb else on_xla(options)))


if __name__ == "__main__":
    main()
