"""Corpora on Dask, result folders, and the comparison of rule variants."""
