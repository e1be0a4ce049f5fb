"""Corpora on Dask, result folders, and the comparison of rule variants."""

import os
import resource

# Arrow's own allocator reserves a gigabyte of addresses, and is chosen when Arrow is imported.
if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
