"""A client for OpenAI-compatible servers that caches completions, so that a failed run can resume."""

import logging
import os
import random
import re
from pathlib import Path
from threading import Event, Lock
from typing import Any
from urllib.parse import urlsplit

import openai
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from baselines.language.completions import Completion, RequestError, parse_completion
from baselines.language.prompts import Prompt
from baselines.language.requests import (
    build_request_parameters,
    compute_response_cache_path,
    get_base_url,
    load_rejected_names,
    parse_custom_parameters,
    save_rejected_names,
)
from baselines.method import MethodError, RunConfig
from evaluation.cache import open_atomic

logger = logging.getLogger(__name__)

CONNECT_TIMEOUT_SECONDS = 5.0

_RESUME_MESSAGE = "Completed responses are cached; rerun the command to resume."
_REJECTION_PATTERN = re.compile(
    r"support|unknown|unrecognized|unexpected|deprecated|not (?:allowed|permitted|accepted)"
    r"|only (?:the default|1\b)|may only be",
    re.I,
)


class ChatCompletionClient:
    """A thread-safe client for the model and endpoint of one run."""

    def __init__(self, run: RunConfig) -> None:
        self._run_config = run
        self._base_url = get_base_url(run)
        self._api_key = os.environ.get("OPENAI_API_KEY", "").strip()
        # The HTTP library would include such a key in its error message.
        if not re.fullmatch("[!-~]*", self._api_key):
            raise MethodError("OPENAI_API_KEY must contain only printable ASCII characters and no spaces.")
        timeout = run.options["timeout"]
        self._client = openai.OpenAI(
            base_url=self._base_url,
            api_key=self._api_key or "none",  # Required by openai; local servers ignore it.
            max_retries=0,  # openai would retry an exhausted quota, and not an error in a 200 response.
            timeout=openai.Timeout(timeout, connect=min(timeout, CONNECT_TIMEOUT_SECONDS)),
        )
        # `max_completion_tokens` is never omitted, so every request has an output limit.
        self._omittable_names = {"max_tokens", "temperature", "seed"} - parse_custom_parameters(run).keys()
        self._rejected_names = self._saved_rejected_names = load_rejected_names(run)
        self._rejected_names_lock = Lock()
        self._locks_by_prompt: dict[Prompt, Lock] = {}
        self._fatal_error: MethodError | None = None
        self._stop_event = Event()

    def get_completion(self, prompt: Prompt) -> Completion:
        """Return the possibly empty completion of `prompt`. No request is sent after a fatal error."""
        with self._locks_by_prompt.setdefault(prompt, Lock()):  # Equal prompts share one request.
            while True:  # Each further iteration omits another parameter.
                parameters = build_request_parameters(self._run_config, self._rejected_names)
                path = compute_response_cache_path(prompt, self._run_config, parameters)
                if path.exists():
                    completion = _read_cached_completion(path)
                    break
                try:
                    completion = self._send_with_retries(prompt, parameters)
                except RequestError as error:
                    if not self._record_rejected_names(parameters, error):
                        raise self._record_fatal_error(error) from None
                else:
                    _write_cached_completion(path, completion)
                    break
        with self._rejected_names_lock:
            if self._rejected_names != self._saved_rejected_names:
                save_rejected_names(self._run_config, self._rejected_names)
                self._saved_rejected_names = self._rejected_names
        return completion

    def _send_with_retries(self, prompt: Prompt, parameters: dict[str, Any]) -> Completion:
        retrying = Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, RequestError) and error.is_transient),
            stop=stop_after_attempt(self._run_config.options["retries"] + 1),
            wait=_compute_retry_delay,
            sleep=self._wait_for_retry,
            reraise=True,
        )
        return retrying(self._send_request, prompt, parameters)

    def _wait_for_retry(self, seconds: float) -> None:
        self._stop_event.wait(seconds)

    def _send_request(self, prompt: Prompt, parameters: dict[str, Any]) -> Completion:
        if self._fatal_error:
            raise self._fatal_error
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._run_config.options["model"],
                messages=prompt.build_messages(),
                extra_body=parameters,
            ).http_response
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            # openai raises one exception class for connect and read timeouts.
            is_connect_timeout = type(error.__cause__).__name__ == "ConnectTimeout"
            if isinstance(error, openai.APITimeoutError) and not is_connect_timeout:
                raise RequestError("timed out", hint="Raise --timeout.", is_transient=True) from None
            raise RequestError(
                "could not be reached", str(error.__cause__ or ""), is_transient=True
            ) from None
        return parse_completion(response.status_code, response.headers, response.content)

    def _record_rejected_names(self, parameters: dict[str, Any], error: RequestError) -> bool:
        """Record which defaults in `parameters` are rejected in `error`, and return whether there are any."""
        if error.status not in (400, 422) or not _REJECTION_PATTERN.search(error.detail):
            return False
        names = {
            name
            for name in self._omittable_names & parameters.keys()
            if re.search(rf"\b{name}\b", error.detail)
        }
        with self._rejected_names_lock:
            for name in names - self._rejected_names:
                logger.info("The server rejects the parameter %s; omitting it from requests.", name)
            self._rejected_names |= names
        return bool(names)

    def _record_fatal_error(self, error: RequestError) -> MethodError:
        host = urlsplit(self._base_url).netloc.rpartition("@")[2]
        # Some servers include the rejected key in the response.
        detail = error.detail.replace(self._api_key, "[key]") if self._api_key else error.detail
        detail = "".join(filter(str.isprintable, " ".join(detail.split())[:400]))
        sentences = (
            f"The model at {host} {error.summary}{detail and f' ({detail})'}.",
            error.hint,
            _RESUME_MESSAGE,
        )
        self._fatal_error = MethodError(" ".join(filter(None, sentences)))
        self._stop_event.set()
        return self._fatal_error


def _compute_retry_delay(state: RetryCallState) -> float:
    """Without Retry-After, five retries of HTTP 429 wait two minutes, which exceeds a per-minute limit."""
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, RequestError)
    if error.retry_after_seconds is not None:
        return error.retry_after_seconds
    initial_delay, max_delay = (4.0, 60.0) if error.status == 429 else (0.5, 8.0)
    return min(initial_delay * 2.0 ** (state.attempt_number - 1), max_delay) * random.uniform(1, 1.2)


def _read_cached_completion(path: Path) -> Completion:
    reason_path = path.with_suffix(".incomplete")
    return Completion(path.read_bytes().decode(), reason_path.read_text() if reason_path.exists() else "")


def _write_cached_completion(path: Path, completion: Completion) -> None:
    """The text is written last, because its file marks the completion as cached."""
    reason_path = path.with_suffix(".incomplete")
    if completion.incomplete_reason:
        with open_atomic(reason_path, 0o600) as file:
            file.write(completion.incomplete_reason.encode())
    else:
        reason_path.unlink(missing_ok=True)
    with open_atomic(path, 0o600) as file:
        file.write(completion.text.encode())
