"""The responses of hosted providers: filters, errors in a 200 response, quotas and rate limits."""

import pytest

from baselines.language import summarization
from baselines.language.endpoint import CONNECT_TIMEOUT_SECONDS, ChatCompletionClient
from baselines.language.requests import get_effective_parameters
from baselines.method import MethodError
from baselines.registry import METHODS
from baselines.runner import build_run_config
from tests.baselines.language.chat_server import build_completion_response

SUCCESS_RESPONSE = build_completion_response("C cooked.")


def build_run(**options):
    return build_run_config(
        METHODS["llm-summarization"], "summarization", "sample", {"model": "echo-model", **options}
    )


def queue_responses(chat_server, *responses):
    remaining_responses = iter(responses)
    chat_server.build_response = lambda request: next(remaining_responses, SUCCESS_RESPONSE)


@pytest.mark.parametrize(
    ("response", "summary", "warning"),
    [
        ((400, {"error": {"code": "content_filter"}}), "", "misses: a content filter blocked 1 of"),
        (
            (200, {"choices": [{"finish_reason": "content_filter"}]}),
            "",
            "misses: a content filter blocked 1 of",
        ),
        (build_completion_response("C cut", "content_filter"), "C cut", "a content filter cut off 1 of"),
        (build_completion_response("C cut", "length"), "C cut", "1 of the replies reached --max-tokens"),
    ],
)
def test_incomplete_response_is_counted_on_every_run(
    response, summary, warning, chat_server, sample_dataset, get_task
):
    queue_responses(chat_server, response)
    samples = get_task("summarization").inputs.samples[:2]
    for _ in range(2):
        predictor = summarization.fit(sample_dataset, build_run())
        assert list(map(predictor, samples)) == [summary, "C cooked."]
        (actual_warning,) = predictor.format_warnings()
        assert warning in actual_warning
        assert samples[0].id in actual_warning
    assert len(chat_server.requests) == 2


@pytest.mark.parametrize(
    "response",
    [
        (200, {"error": {"code": 502, "message": "Provider returned error"}}),
        build_completion_response("", "error"),
        build_completion_response("C cu", "error"),
    ],
)
def test_error_in_success_response_is_retried_and_not_cached(response, run_llm_method, chat_server):
    queue_responses(chat_server, response, response)
    with pytest.raises(MethodError, match="returned an error"):
        run_llm_method("summarization", concurrency=1, retries=0)
    assert run_llm_method("summarization", concurrency=1)[1] == ["C cooked."] * 6
    assert len(chat_server.requests) == 2 + 6


def test_deprecated_parameter_is_omitted_from_request_and_cache_key(run_llm_method, chat_server):
    rejection = 400, {"error": {"message": "`temperature` is deprecated for this model."}}
    chat_server.build_response = lambda request: rejection if "temperature" in request else SUCCESS_RESPONSE
    assert run_llm_method("summarization", concurrency=1)[1] == ["C cooked."] * 6
    assert get_effective_parameters(build_run()) == {"max_tokens": 256, "seed": 0}
    run_llm_method("summarization")
    run_llm_method("summarization", parameters='{"temperature": null}')
    assert len(chat_server.requests) == 1 + 6


def test_exhausted_quota_stops_without_retries(run_llm_method, chat_server):
    chat_server.build_response = lambda request: (429, {"error": {"code": "insufficient_quota"}})
    with pytest.raises(MethodError, match="quota is exhausted"):
        run_llm_method("summarization", concurrency=1)
    assert len(chat_server.requests) == 1


def test_retries_outlast_per_minute_rate_limit(run_llm_method, chat_server, monkeypatch):
    delays = []
    monkeypatch.setattr(ChatCompletionClient, "_wait_for_retry", lambda _, seconds: delays.append(seconds))
    chat_server.response_headers = {}
    chat_server.build_response = lambda request: (429, "slow down") if sum(delays) < 90 else SUCCESS_RESPONSE
    assert run_llm_method("summarization", concurrency=1)[1] == ["C cooked."] * 6


def test_connect_timeout_is_independent_of_read_timeout(chat_server):
    timeout = ChatCompletionClient(build_run())._client.timeout
    assert (timeout.connect, timeout.read) == (CONNECT_TIMEOUT_SECONDS, 600)


def test_custom_parameters_are_sent_and_in_cache_key(run_llm_method, chat_server):
    run_llm_method("summarization")
    run_llm_method("summarization", parameters='{"reasoning_effort": "low", "top_k": 3, "seed": null}')
    assert len(chat_server.requests) == 12
    request = chat_server.requests[-1]
    assert (request["reasoning_effort"], request["top_k"], "seed" in request) == ("low", 3, False)


def test_rejected_custom_parameter_is_an_error(run_llm_method, chat_server):
    chat_server.build_response = lambda request: (400, "temperature is not supported")
    with pytest.raises(MethodError, match="temperature is not supported"):
        run_llm_method("summarization", parameters='{"temperature": 0.7}')


@pytest.mark.parametrize("parameters", ["effort=low", "[1]", '{"stream": true}', '{"max_tokens": null}'])
def test_invalid_custom_parameters_are_rejected(parameters, run_llm_method, chat_server):
    with pytest.raises(MethodError, match="--parameters"):
        run_llm_method("summarization", parameters=parameters)
    assert chat_server.requests == []
