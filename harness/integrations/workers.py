"""Answers questions through any concurrent.futures executor, such as Dask's. No disk is shared."""

import contextlib
import functools
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, wait
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from pydantic import SecretStr

from agent.models import catalogue
from agent.runtime.events import Event
from agent.runtime.limits import Limits, Paused, Spending
from agent.runtime.solver import Solver
from agent.sandbox.workspace import workspace
from agent.task import Question, Result
from common import in_thread
from settings import ProviderId, ProviderSettings, Settings, UserError
from tools.support.context import safe_name

CONNECT_SECONDS = 30
_POLL_SECONDS = 0.25
_GRACE_SECONDS = 5
_MACHINES_OWN = ("llm_provider", "searxng_url", "tavily_url", "browser_enabled")  # unless the run sets them
_ADDRESS_OF_KEY = {"hf_token": "hf_endpoint", "tavily_api_key": "tavily_url"}


class Flag(Protocol):
    """An event that can be sent to a worker."""

    def set(self) -> object: ...

    def is_set(self) -> bool: ...


@dataclass(frozen=True)
class _AgentSpec:
    """How a worker makes its agent. It makes one for each run, which keeps what it learns of quotas."""

    make_agent: Callable[[Settings], Solver] = field(compare=False)
    values: dict[str, Any] = field(compare=False, repr=False)
    run: str = field(default_factory=lambda: uuid.uuid4().hex)


class ExecutorAgent(Solver):
    """Sends each question to a worker. Without `new_flag`, a worker cannot be told to stop."""

    def __init__(
        self,
        executor: Executor,
        settings: Settings,
        make_agent: Callable[[Settings], Solver],
        capacity: int,
        workers: int = 1,
        new_flag: Callable[[], Flag] | None = None,
    ) -> None:
        super().__init__(settings)
        self._executor, self._capacity, self._new_flag = executor, capacity, new_flag
        self._spec = _AgentSpec(make_agent, _for_workers(settings, workers))

    def prepare(self) -> int:
        try:
            future = self._executor.submit(_prepare, self._spec)
            while not future.done():
                wait([future], _POLL_SECONDS)  # on Windows, Ctrl-C does not interrupt a wait that has no end
            future.result()
        except Exception as error:
            raise UserError(self.settings.redact(f"A worker is not ready: {error}")) from None
        return self._capacity

    def solve(
        self,
        question: Question,
        *,
        on_event: Callable[[Event], None] = lambda _: None,
        stop: threading.Event | None = None,
        output_folder: Path | None = None,
        **options: Any,
    ) -> Result:
        """Solve it on a worker. The trace arrives with the result, so a task that is restarted leaves one."""
        attachments = {path.name: path.read_bytes() for path in question.attachments}
        try:
            Limits(self.settings, Spending(parent=self.spending)).check_budget()
            flag = self._new_flag() if self._new_flag else None
            future = self._executor.submit(
                _solve, self._spec, replace(question, attachments=()), attachments, options, flag
            )
            if not _finishes(future, stop or threading.Event(), flag):
                return Result("stopped", error="Stopped before it had an answer.")
            result, events, outputs = future.result()
            self.spending.add(result.usage)
            for event in events:
                on_event(event)
            return replace(result, files=_write_files(outputs, output_folder) if output_folder else ())
        except Paused as pause:
            return Result("paused", error=str(pause))
        except (BrokenExecutor, CancelledError, ConnectionError):
            return Result(
                "paused", error="The workers can no longer be reached. Start them again, then resume."
            )
        except Exception as error:
            return Result("exception", error=self.settings.redact(f"{type(error).__name__}: {error}"))


@contextlib.contextmanager
def on_dask(settings: Settings, make_agent: Callable[[Settings], Solver]) -> Iterator[ExecutorAgent]:
    """Yield an agent that answers on the workers of DASK_SCHEDULER."""
    try:
        import distributed
    except ImportError:
        raise UserError("--scheduler needs Dask. Install gaia-agent with its dask extra.") from None
    address = settings.dask_scheduler
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {address}. Start one with: dask scheduler") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise UserError(f"{address} has no workers. Start one with: dask worker {address}") from None
        threads = client.nthreads()
        yield ExecutorAgent(
            client.get_executor(pure=False),
            settings,
            make_agent,
            capacity=sum(threads.values()),
            workers=len(threads),
            new_flag=lambda: distributed.Event(client=client),
        )


def _for_workers(settings: Settings, workers: int) -> dict[str, Any]:
    """Return the run's settings without its folders, and without its keys unless they are shared."""
    values = {name: value for name, value in settings if not isinstance(value, Path | SecretStr)}
    values |= {"dask_scheduler": "", "mcp_config": settings.mcp_config, "step_ceiling": settings.most_steps}
    if settings.worker_keys == "shared":
        values |= {name: value for name, value in settings if isinstance(value, SecretStr)}
        values["providers"] = {
            name: provider.model_copy(update={"request_interval": provider.request_interval * workers})
            for name, provider in settings.providers.items()
        }
        return values
    values["providers"] = {name: _without_key(provider) for name, provider in settings.providers.items()}
    return values | {"llm_provider": settings.llm_provider or _provider_of_model(settings)}


def _without_key(provider: ProviderSettings) -> dict[str, Any]:
    """Return what the run sets for a provider, except what belongs to its key, such as a login in its URL."""
    login = ["base_url"] if "@" in (provider.base_url or "") else []
    return provider.model_dump(exclude_unset=True, exclude={"api_key", "free_key", *login})


def _provider_of_model(settings: Settings) -> ProviderId | None:
    """Return the provider that the run would try first, if the run names its model."""
    for name in settings.provider_fallback_order or catalogue.providers():
        own = settings.provider(name)
        if own.model:
            return name
        if own.base_url or (own.api_key and name != "hf"):  # HF_TOKEN may be there only for the dataset
            return name if settings.llm_model else None
    return None


def _finishes(future: Future[Any], stop: threading.Event, flag: Flag | None) -> bool:
    """Wait for the task. After a stop, give the worker a moment to hand back its trace."""
    while not (future.done() or stop.is_set()):
        wait([future], _POLL_SECONDS)
    if not future.done() and flag:
        flag.set()
        wait([future], _GRACE_SECONDS)
    if future.done():
        return True
    future.cancel()
    return False


def _write_files(files: dict[str, bytes], folder: Path) -> tuple[Path, ...]:
    paths = tuple(folder.joinpath(*map(safe_name, name.split("/"))) for name in files)
    for path, data in zip(paths, files.values(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return paths


# On the workers


@functools.lru_cache(maxsize=4)
def _agent(spec: _AgentSpec) -> Solver:
    return spec.make_agent(_on_worker(spec.values).but(run_token_budget=None, run_cost_budget=None))


def _on_worker(sent: dict[str, Any]) -> Settings:
    """Return the run's settings, with this worker's keys, addresses and folders where the run sent none."""
    own = Settings.load()
    kept = {name for name, value in own if name in _MACHINES_OWN or isinstance(value, Path | SecretStr)}
    values = {name: value for name, value in sent.items() if value is not None or name not in kept}
    if sent["worker_keys"] == "own":
        providers = {name: one.model_dump(exclude_unset=True) for name, one in own.providers.items()}
        for name, of_run in sent["providers"].items():
            address = _address(name, own.provider(name), of_run.get("base_url"))
            providers[name] = providers.get(name, {}) | of_run | {"base_url": address}
        values["providers"] = providers
        values |= {url: getattr(own, url) for key, url in _ADDRESS_OF_KEY.items() if getattr(own, key)}
    return own.but(**values)


def _address(name: ProviderId, own: ProviderSettings, of_run: str | None) -> str | None:
    """Return a provider's address on this worker, whose key goes to no address that only the run names."""
    if own.api_key and not own.base_url and of_run not in (None, catalogue.providers()[name].base_url):
        raise UserError(
            f"It has a key for {name}, but only the run names the address {of_run}. "
            f"On the worker, set {name.upper()}_BASE_URL to where its key may go, or remove the key."
        )
    return own.base_url or of_run


def _prepare(spec: _AgentSpec) -> None:
    _agent(spec).prepare()


def _solve(
    spec: _AgentSpec,
    question: Question,
    attachments: dict[str, bytes],
    options: dict[str, Any],
    flag: Flag | None,
) -> tuple[Result, list[Event], dict[str, bytes]]:
    """Return the result, the trace, and the files that the code wrote."""
    events: list[Event] = []
    stop = threading.Event()
    with workspace() as folder, workspace() as outputs:
        asked = replace(question, attachments=_write_files(attachments, folder))
        work = in_thread(
            lambda: _agent(spec).solve(
                asked, on_event=events.append, stop=stop, output_folder=outputs, **options
            )
        )
        try:
            while not wait([work], _POLL_SECONDS).done and not (flag and flag.is_set()):
                pass
        finally:
            if not work.done():
                stop.set()
        result = work.result()
        return (
            result,
            events,
            {path.relative_to(outputs).as_posix(): path.read_bytes() for path in result.files},
        )
