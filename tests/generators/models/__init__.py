"""Random models as a user hands them to `compile`, in StableHLO or the torch dialect.

`drawing` makes a `Program`, `oracle` runs it on NumPy, `stablehlo` and `torch` print it, and
`shrinking` lists its simpler neighbours. All numbers are whole, so results compare exactly.
"""
