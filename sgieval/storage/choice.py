"""The store of jobs that the settings ask for."""

from sgieval.settings import Settings
from sgieval.storage.jobs import JobStore
from sgieval.storage.redis_jobs import RedisJobs
from sgieval.storage.sqlite_jobs import SqliteJobs


def open_jobs(settings: Settings) -> JobStore:
    seconds = settings.keep_days * 86400
    if settings.redis_url:
        return RedisJobs(settings.redis_url.get_secret_value(), seconds)
    return SqliteJobs(settings.home, seconds)
