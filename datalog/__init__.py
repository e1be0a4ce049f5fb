"""Reads Soufflé's language and translates it for the engines.

`load` runs the steps in order, and caches the outcome, a `program.Rules`:

    grammar -> includes -> components -> normalize -> checks -> steps -> to_clingo, to_souffle

`slicing` then picks the clauses that one request needs. `widening` and `proofs` translate the same
trees again, for many programs at once and for derivations.
"""
