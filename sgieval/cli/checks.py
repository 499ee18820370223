"""The trials of `sgieval doctor`. Each takes the way that a submission would, past the cache."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from redis import RedisError

from sgieval.api.engine import open_engine
from sgieval.endpoints import read_endpoint
from sgieval.errors import Outage, SetupError, StoreDown
from sgieval.judge import loop
from sgieval.judge.docket import Allowance, Docket
from sgieval.judge.pipeline import Pipeline
from sgieval.judge.spending import Account, cost_of
from sgieval.redaction import redactor
from sgieval.rubrics import Inquiry, Params, YesNo
from sgieval.rubrics.catalog import Catalog
from sgieval.settings import Settings, load_settings
from sgieval.storage.choice import open_jobs
from sgieval.storage.redis_jobs import RedisJobs
from sgieval.storage.redis_link import connect, down
from sgieval.tools.sandbox.jobs import Job, Script
from sgieval.tools.toolbox import Toolbox, Workbench

_SECONDS = 200
_TRIAL = Inquiry(
    criterion="trial",
    instruction="Decide whether the response names the same substance as the reference.",
    exhibits={"reference": "water", "response": "H2O"},
    scale=YesNo(),
)
_LACKING = b"""
from importlib.util import find_spec
print(*(name for name in ("numpy", "scipy", "pandas") if not find_spec(name)))
"""
_ADVICE = {
    "judge_auth": "Check its key: the provider's variable, or the one named after # in SGIEVAL_JUDGES.",
    "judge_forbidden": "Use a key that may call this model, or another model in SGIEVAL_JUDGES.",
    "judge_quota": "Add credit with the provider.",
    "judge_rate_limited": "Set SGIEVAL_JUDGE_RPM, or lower SGIEVAL_CONCURRENCY.",
    "judge_unavailable": "Check that its server is up, and its URL in SGIEVAL_JUDGES or OPENAI_BASE_URL.",
    "judge_out_of_tokens": "Raise SGIEVAL_JUDGE_MAX_TOKENS.",
    "judge_unreadable": "Use a stronger model.",
    "judge_not_found": "Mend its entry in SGIEVAL_JUDGES.",
    "judge_setup": "Install its LangChain package, or mend its entry in SGIEVAL_JUDGES.",
    "sandbox_failed": "Check SGIEVAL_SANDBOX and SGIEVAL_SANDBOX_PYTHON.",
    "search_auth": "Check its key.",
    "search_quota": "Add credit with the provider, or wait for its allowance.",
    "search_rate_limited": "Wait, or give it a key.",
    "search_unavailable": "Check that this machine can reach it, and its URL in SGIEVAL_SEARCH.",
    "search_rejected": "Check its URL in SGIEVAL_SEARCH.",
}

State = Literal["ok", "off", "warning", "failed"]
Outcome = tuple[State, str]


@dataclass(frozen=True)
class Finding:
    part: str
    state: State
    text: str


def examine() -> list[Finding]:
    try:
        settings = load_settings()
    except SetupError as error:
        return [Finding("settings", "failed", str(error))]
    redact = redactor(settings)
    return [replace(finding, text=redact(finding.text)) for finding in loop.run(_examine(settings))]


async def _examine(settings: Settings) -> list[Finding]:
    # Each part alone, so that a mistake in one does not hide how the others are.
    bare = {
        "cache": False,
        "judge_retries": 0,
        "search": [],
        "embeddings": None,
        "redis_url": None,
        "max_cost": None,
    }

    def only(**kept: object) -> Settings:
        return settings.model_copy(update=bare | kept)

    trials: list[tuple[str, Callable[[], Awaitable[Outcome]]]] = [
        *(("judge", partial(_judge, only(), entry)) for entry in dict.fromkeys(settings.judges or [""])),
        ("sandbox", partial(_sandbox, only())),
        *(("search", partial(_search, only(search=each))) for each in [[e] for e in settings.search] or [[]]),
        ("embeddings", partial(_embeddings, only(embeddings=settings.embeddings))),
        ("rubrics", partial(_rubrics, settings)),
        ("redis", partial(_redis, settings)) if settings.redis_url else ("store", partial(_sqlite, settings)),
    ]
    return list(await asyncio.gather(*(_try(part, trial) for part, trial in trials)))


async def _try(part: str, trial: Callable[[], Awaitable[Outcome]]) -> Finding:
    try:
        async with asyncio.timeout(_SECONDS):
            return Finding(part, *await trial())
    except TimeoutError:
        return Finding(part, "failed", f"It gave no answer in {_SECONDS} s. Check that it can be reached.")
    except (SetupError, Outage, StoreDown) as error:
        return Finding(part, "failed", _with_advice(str(error), getattr(error, "code", "")))
    except Exception as error:
        return Finding(part, "failed", f"sgieval did not expect this: {error!r:.300}")


def _with_advice(message: str, code: str) -> str:
    return f"{message.rstrip('.')}. {_ADVICE.get(code, '')}".rstrip()


async def _judge(settings: Settings, entry: str) -> Outcome:
    if not entry:
        return "off", "What rules cannot decide stays partial. Name a model in SGIEVAL_JUDGES."
    from sgieval.judge.graph import JudgeGraph

    endpoint, tools = read_endpoint(entry, "SGIEVAL_JUDGES"), Toolbox(settings)
    docket = Docket(
        inquiries=[_TRIAL],
        files={},
        allowance=Allowance.of(settings, Params()),
        panel=False,
        account=Account(),
        bench=Workbench(tools),
    )
    rulings, _, _ = await JudgeGraph([endpoint], tools).hear(docket)
    criterion = rulings[_TRIAL.criterion].criterion
    if criterion.error:
        return "failed", _with_advice(criterion.error.message, criterion.error.code)
    if criterion.score != 1:
        return "warning", f"{endpoint.name} answers, but denies that H2O is water. Use a stronger model."
    if cost_of(endpoint, settings.prices, 1, 1) is None:
        return "ok", f"{endpoint.name} gave a verdict. Its cost counts as 0 until it is in SGIEVAL_PRICES."
    return "ok", f"{endpoint.name} gave a verdict."


async def _sandbox(settings: Settings) -> Outcome:
    async with Workbench(Toolbox(settings)).session() as session:
        (run,) = await session.run(Job(files={"main.py": _LACKING}, steps=[Script("main.py", 60)]))
    if not run.succeeded:
        return "failed", _with_advice(
            f"{session.backend} cannot run code: {run.stderr[-300:]}", "sandbox_failed"
        )
    if lacking := ", ".join(run.stdout.split()):
        return (
            "warning",
            f"{session.backend} runs code, but has no {lacking}. Install sgieval[science] in it.",
        )
    return "ok", f"{session.backend} ran code."


async def _search(settings: Settings) -> Outcome:
    if not settings.search:
        return "off", "Judges cannot search. Name providers in SGIEVAL_SEARCH."
    tools = Toolbox(settings)
    found = await Workbench(tools).search("protein structure prediction", 3)
    return "warning" if found.notes else "ok", " ".join(
        [f"{tools.providers[0].name} answered a query.", *found.notes]
    )


async def _embeddings(settings: Settings) -> Outcome:
    if not settings.embeddings and not settings.minilm:
        return "off", "Not tried. MiniLM is downloaded when an idea is first graded."
    bench = Workbench(Toolbox(settings))
    if settings.minilm:
        await bench.minilm()
    return "ok", f"{(await bench.embeddings()).embedder.name} gave vectors."


async def _rubrics(settings: Settings) -> Outcome:
    catalog = Catalog(settings.rubrics)
    return "ok", f"{len([catalog.find(name) for name in catalog.names()])} rubrics load."


async def _sqlite(settings: Settings) -> Outcome:
    await open_jobs(settings).aclose()
    return "ok", f"SQLite in {settings.home}. To add workers, set SGIEVAL_REDIS_URL."


async def _redis(settings: Settings) -> Outcome:
    assert settings.redis_url
    url, facts, faults = settings.redis_url.get_secret_value(), {}, []
    async with connect(url) as redis:
        try:
            await redis.ping()
        except RedisError as error:
            advice = "Start it, or mend the address and password in SGIEVAL_REDIS_URL."
            return "failed", f"{str(down(error)).rstrip('.')}. {advice}"
        with suppress(RedisError):  # A hosted one may keep these to itself.
            facts = await redis.info()
            facts |= {str(name): value for name, value in (await redis.config_get("appendfsync")).items()}
    if int(str(facts.get("redis_version", 7)).partition(".")[0]) < 7:
        return "failed", f"This is Redis {facts['redis_version']}. Upgrade it to 7 or later."
    async with aclosing(RedisJobs(url, 0)) as store:
        await store.check()
        await store.check_room()
    if facts.get("aof_enabled") == 0 or facts.get("appendfsync", "always") != "always":
        faults.append("A crash could lose accepted jobs: set appendonly yes and appendfsync always.")
    elif "appendfsync" not in facts:
        faults.append("It does not show whether it keeps jobs: check appendonly yes and appendfsync always.")
    if facts.get("maxmemory_policy", "noeviction") != "noeviction":
        faults.append("Redis may evict jobs: set maxmemory-policy noeviction.")
    async with open_engine(settings) as engine:
        workers = await engine.workers()
    if not workers:
        faults.append("No worker is running: start `sgieval worker`.")
    with suppress(SetupError, Outage):  # That has a line of its own.
        identity = Pipeline(settings).identity
        if any(not name.endswith(identity) for name in workers):
            faults.append(
                "A worker has other judges, search or rubrics than these: give all the same settings."
            )
    return ("warning", " ".join(faults)) if faults else ("ok", f"It keeps jobs. Workers: {len(workers)}.")
