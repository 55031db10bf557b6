"""Runs every contender on every sequence, and resumes from the runs that are already saved."""

from collections.abc import Iterator
from concurrent.futures import Executor
from pathlib import Path

from bitrack_ros.core.errors import BitrackError
from bitrack_ros.evaluation.contenders import Contender
from bitrack_ros.evaluation.jobs import Job, code_digest, files_digest
from bitrack_ros.evaluation.runs import Progress, Run
from bitrack_ros.evaluation.workers import run_here, run_on
from bitrack_ros.media.sources import Source


class Evaluation:
    """Jobs go sequence by sequence, so that a changing load bears on all contenders alike."""

    def __init__(
        self, sources: list[Source], contenders: list[Contender], folder: Path, every: int = 1
    ) -> None:
        self.sources = sources
        self.every = every
        self.jobs: list[Job] = []
        self.failures: dict[str, str] = {}
        """Why a sequence is not scored, by its name."""
        self._folder = folder
        digests = [files_digest(contender.input_files()) for contender in contenders]
        for source in sources:
            try:
                inputs = files_digest(source.input_files())
            except (BitrackError, OSError) as error:
                self.failures[source.name] = str(error)
                continue
            for contender, digest in zip(contenders, digests, strict=True):
                self.jobs.append(Job(source, contender, every, inputs + digest, code_digest()))
        self._runs = {job: run for job in self.jobs if (run := Run.load(self.file_of(job)))}
        self.reused = len(self._runs)

    @property
    def pending(self) -> list[Job]:
        return [job for job in self.jobs if job not in self._runs]

    @property
    def runs(self) -> dict[Job, Run]:
        """A sequence on which any contender failed has none, so that the means stay comparable."""
        scored = (job for job in self.jobs if job.source.name not in self.failures)
        return {job: self._runs[job] for job in scored if job in self._runs}

    def file_of(self, job: Job) -> Path:
        return self._folder / f"{job.key}.npz"

    def run(
        self, executor: Executor | None = None, progress: Progress | None = None
    ) -> Iterator[Job]:
        """Makes and saves the pending runs, and yields each job as it ends."""
        jobs = self.pending
        for job, result in run_on(executor, jobs) if executor else run_here(jobs, progress):
            if job.source.name not in self.failures:
                try:
                    self._runs[job] = result()
                except Exception as error:  # Whatever one sequence does, the others go on.
                    self.failures[job.source.name] = _cause(job, error)
                else:
                    self._runs[job].save(self.file_of(job))
            yield job


def _cause(job: Job, error: Exception) -> str:
    if isinstance(error, BitrackError | OSError):
        return str(error)
    return f"{job.source.path}: {job.contender.name} failed with {type(error).__name__}: {error}"
