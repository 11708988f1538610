"""Requests to servers that reject parameters, return errors or time out."""

import logging
import threading
import traceback

import pytest

from baselines.method import MethodError
from tests.baselines.language.chat_server import build_completion_response

API_KEY = "sk-fake-test-key"


def test_concurrent_requests_reach_but_do_not_exceed_limit(run_llm_method, chat_server):
    barrier, semaphore = threading.Barrier(3), threading.Semaphore(3)

    def build_response(request):
        if not semaphore.acquire(blocking=False):
            return 400, "concurrency limit exceeded"
        barrier.wait(20)
        semaphore.release()
        return build_completion_response("C cooked.")

    chat_server.build_response = build_response
    assert run_llm_method("summarization", concurrency=3)[1] == ["C cooked."] * 6


def test_transient_errors_are_retried(run_llm_method, chat_server):
    statuses = [429, 503]
    chat_server.build_response = lambda request: (
        (statuses.pop(), "busy") if statuses else build_completion_response("C cooked.")
    )
    assert run_llm_method("summarization", concurrency=1)[1] == ["C cooked."] * 6
    assert len(chat_server.requests) == 8


def test_failed_run_resumes_from_cache(run_llm_method, chat_server):
    default_handler = chat_server.build_response
    chat_server.build_response = lambda request: (
        default_handler(request) if len(chat_server.requests) <= 2 else (500, "out of memory")
    )
    with pytest.raises(
        MethodError, match=r"returned HTTP 500 \(out of memory\). Completed responses are cached"
    ):
        run_llm_method("summarization", concurrency=1, retries=1)
    assert len(chat_server.requests) == 2 + 2

    chat_server.build_response = default_handler
    resumed = run_llm_method("summarization")
    assert len(chat_server.requests) == 4 + 4
    assert run_llm_method("summarization") == resumed
    assert len(chat_server.requests) == 8


def test_no_request_is_sent_after_fatal_error(run_llm_method, chat_server):
    chat_server.build_response = lambda request: (404, "no such model")
    with pytest.raises(MethodError, match="no such model"):
        run_llm_method("summarization", concurrency=2)
    assert len(chat_server.requests) <= 2


@pytest.mark.parametrize("overrides", [{"model": "other"}, {"seed": 1}, {"max_tokens": 9}])
def test_cache_key_includes_request_parameters(overrides, run_llm_method, chat_server):
    run_llm_method("summarization")
    run_llm_method("summarization", **overrides)
    assert len(chat_server.requests) == 12


def test_rejected_parameters_are_omitted(run_llm_method, chat_server):
    def build_response(request):
        if "max_tokens" in request:
            message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            return 400, {"error": {"message": message}}
        if "temperature" in request:
            return 400, {"error": {"message": "'temperature' does not support 0 with this model."}}
        return (
            (422, {"detail": "Unexpected fields: {'seed'}"})
            if "seed" in request
            else build_completion_response("C sat.")
        )

    chat_server.build_response = build_response
    assert run_llm_method("summarization", max_tokens=99, concurrency=1)[1] == ["C sat."] * 6
    assert len(chat_server.requests) == 3 + 6
    assert chat_server.requests[-1].keys() == {"model", "messages", "max_completion_tokens"}
    assert chat_server.requests[-1]["max_completion_tokens"] == 99


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ((400, "The prompt plus max_tokens is past the context length."), "context length"),
        ((400, "max_tokens and max_completion_tokens are not supported"), "not supported"),
        ((200, "<html>\x1b[2JWelcome"), r"returned no chat completion \(<html>\[2JWelcome\)"),
        ((200, {"error": {"message": "no credit"}}), "no credit"),
        ((200, {"choices": []}), "returned no chat completion"),
        (build_completion_response(None, "length"), "Raise --max-tokens"),
        (build_completion_response("<think>The person", "length"), "Raise --max-tokens"),
    ],
)
def test_failed_response_is_not_cached(response, message, run_llm_method, chat_server, tmp_path):
    chat_server.build_response = lambda request: response
    with pytest.raises(MethodError, match=message):
        run_llm_method("summarization")
    assert list(tmp_path.iterdir()) == []


def test_unresponsive_server_times_out(run_llm_method, chat_server):
    test_finished = threading.Event()
    chat_server.build_response = lambda request: test_finished.wait(20) and None
    with pytest.raises(MethodError, match="Raise --timeout"):
        run_llm_method("summarization", timeout=0.1, retries=0)
    test_finished.set()


def test_closed_connection_is_reported(run_llm_method, chat_server):
    chat_server.build_response = lambda request: None
    with pytest.raises(MethodError, match="could not be reached"):
        run_llm_method("summarization", retries=0)


@pytest.mark.parametrize("url", ["", "127.0.0.1:8000/v1", "http://127.0.0.1:port/v1"])
def test_missing_or_invalid_base_url_is_rejected(url, run_llm_method, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    monkeypatch.setattr("openai.OpenAI", lambda **_: pytest.fail("A client was constructed."))
    with pytest.raises(MethodError, match="Set --base-url"):
        run_llm_method("summarization")


def test_base_url_option_overrides_environment(run_llm_method, chat_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{chat_server.url}/wrong")
    assert all(run_llm_method("summarization", base_url=f"{chat_server.url}/")[1])


def test_api_key_is_sent_but_never_stored_or_logged(
    run_llm_method, chat_server, monkeypatch, tmp_path, caplog
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("OPENAI_API_KEY", f"{API_KEY}\n")
    run_llm_method("summarization")
    assert chat_server.authorizations == {f"Bearer {API_KEY}"}
    chat_server.build_response = lambda request: (401, {"error": {"message": f"Incorrect key: {API_KEY}"}})
    with pytest.raises(MethodError, match="Check OPENAI_API_KEY") as unauthorized:
        run_llm_method("summarization", seed=1)
    monkeypatch.setenv("OPENAI_API_KEY", f"{API_KEY}\nmore")
    with pytest.raises(MethodError, match="only printable ASCII") as malformed:
        run_llm_method("summarization", seed=1)

    files = [f"{path} {path.read_text()}" for path in tmp_path.rglob("*.txt")]
    assert len(files) == 6
    errors = [*traceback.format_exception(unauthorized.value), *traceback.format_exception(malformed.value)]
    assert API_KEY not in "".join([*files, *errors, caplog.text])
