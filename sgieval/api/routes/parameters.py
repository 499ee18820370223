"""What several routes take."""

import re
from typing import Annotated

from fastapi import Header, HTTPException

from sgieval.api import logs
from sgieval.api.service import Service
from sgieval.storage.jobs import Job, Lane

IdempotencyKey = Annotated[
    str | None,
    Header(
        max_length=255,
        description="The same request with the same key is accepted once, for as long as its result is kept.",
    ),
]

_JOB_ID = re.compile(r"[0-9a-f]{32}")


async def own_job(service: Service, job_id: str, owner: str, lane: Lane) -> Job:
    """Another key's job looks the same as none."""
    job = await service.store.find(job_id) if _JOB_ID.fullmatch(job_id) else None
    if job is None or (job.owner, job.lane) != (owner, lane):
        kind, days = "job" if lane == "single" else "batch", service.settings.keep_days
        raise HTTPException(404, f"This key has no such {kind}. Results are kept for {days:g} days.")
    logs.mention(job.id)
    return job
