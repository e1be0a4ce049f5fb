"""Brings a result folder up to date with a corpus."""

import pickle
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from lastuse.batch.corpus import Corpus, Piece
from lastuse.batch.folder import Folder, open_folder
from lastuse.batch.job import FINAL, Job, Outcome, unreadable
from lastuse.batch.layout import Manifest
from lastuse.batch.sandbox import UnitLimits


class Execution(NamedTuple):
    """Where and how a job runs. No row depends on it."""

    jobs: int | None = None
    scheduler: str | None = None
    limits: UnitLimits = UnitLimits()
    #: Whether to show a bar, if standard error is a terminal.
    progress: bool = True


def update_folder(
    path: Path, manifest: Manifest, corpus: Corpus, job: Job, execution: Execution
) -> int:
    """Leave the rows of exactly this corpus in `path`. Returns how many units it had already."""
    with open_folder(path, manifest) as folder:
        saved, total = _survey(folder, corpus)
        folder.keep_only(saved)
        if len(saved) < total:
            disable = None if execution.progress else True
            with tqdm(
                total=total, initial=len(saved), unit=" units", disable=disable, leave=False
            ) as bar:

                def accept(outcomes: list[Outcome]) -> None:
                    for outcome in outcomes:
                        folder.add(outcome.unit, outcome.batches)
                    bar.update(len(outcomes))
                    folder.commit_if_due()

                def readable() -> Iterator[Piece]:
                    for piece in corpus:
                        if piece.error and piece.name not in saved:
                            accept([unreadable(piece, piece.error)])
                        elif piece.name not in saved:
                            yield piece

                # Only a run that has work to do pays for importing Dask.
                from lastuse.batch import cluster, worker

                order = worker.Order(
                    uuid.uuid4().hex, pickle.dumps(job), execution.limits, job.group_size
                )
                with cluster.connect(execution.scheduler, execution.jobs) as client:
                    dispatcher = cluster.Dispatcher(client, order, execution.jobs)
                    dispatcher.run(readable(), total - len(saved), accept)
        folder.finish()
        return len(saved)


def _survey(folder: Folder, corpus: Corpus) -> tuple[set[str], int]:
    """The units whose saved rows are still right, and the number of all units."""
    rows = folder.units(["unit", "digest", "status"])
    digests = {name: digest for name, digest, status in rows if status in FINAL}
    saved, total = set(), 0
    for piece in corpus:
        total += 1
        if piece.name in digests and digests.pop(piece.name) == piece.digest():
            saved.add(piece.name)
    return saved, total
