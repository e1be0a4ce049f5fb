"""`lastuse batch`, and its result folders."""

from collections.abc import Sequence
from typing import Unpack

from lastuse.batch.relations import RelationsJob
from lastuse.batch.results import Results
from lastuse.frontend.files import PathName
from lastuse.session.corpus import CorpusOptions, CorpusSession, Paths


def analyze_corpus(
    paths: Paths,
    output: PathName,
    *,
    relations: str | Sequence[str] = (),
    **options: Unpack[CorpusOptions],
) -> Results:
    """Derive the relations of each module in `paths`, into the Parquet tables of `output`.

    A unit that fails raises nothing: see `Results.failures`. A second call analyses only what is
    missing or has changed. `relations` are by default the public ones and the user's outputs.
    """
    session = CorpusSession(options)
    names = [relations] if isinstance(relations, str) else relations
    job = RelationsJob(session, session.rules, session.engine, sorted(set(names)))
    rules = {options.get("variant", "default"): session.rules}
    reused = session.update(paths, output, "batch", job, rules)
    results = Results(output)
    results.reused = reused
    return results


def open_results(path: PathName) -> Results:
    """Open a folder that `analyze_corpus` or `compare` wrote. No table is read until asked for."""
    results = Results(path)
    if results.manifest.kind != "compare":
        return results
    from lastuse.batch.comparison import Comparison

    return Comparison(path)
