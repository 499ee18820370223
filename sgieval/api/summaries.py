"""The figures of a stored batch."""

import asyncio
from collections.abc import Callable

from sgieval.api.replies import Batch
from sgieval.api.service import Service
from sgieval.report.forms import WRITERS, Form
from sgieval.report.gathering import Gathering
from sgieval.report.record import SummaryRecord, counts_only, to_record
from sgieval.report.summary import Summary
from sgieval.schemas import Grade
from sgieval.storage.jobs import Job


async def describe_batch(service: Service, job: Job) -> Batch:
    """The figures take a pass over all Grades. So they wait for the end, and are then kept."""
    if job.status == "running":
        record = counts_only(job.statuses)
    elif stored := await service.store.summary(job):
        record = SummaryRecord.model_validate_json(stored)
    else:
        summary = Summary()
        await _gather(service, job, summary.add)
        record = await asyncio.to_thread(to_record, summary)
        await service.store.keep_summary(job, record.model_dump_json().encode())
    return Batch(status=job.status, total=job.total, done=job.done, summary=record)


async def write_report(service: Service, job: Job, form: Form) -> str:
    gathering = Gathering()
    await _gather(service, job, gathering.add)

    def write() -> str:
        report = gathering.report(f"Batch {job.id[:8]}")
        if report.total < job.total:
            report.warnings.append(
                f"It is {job.status}. These are {report.total:,} of its {job.total:,} rows."
            )
        return WRITERS[form](report)

    return await asyncio.to_thread(write)


async def _gather(service: Service, job: Job, add: Callable[[Grade], None]) -> None:
    def add_all(texts: list[bytes]) -> None:
        for grade in map(Grade.model_validate_json, texts):
            if not (grade.error and grade.error.code == "cancelled"):
                add(grade)

    async for texts in service.results(job):
        await asyncio.to_thread(add_all, texts)
