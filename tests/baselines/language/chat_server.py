"""A fake OpenAI-compatible server."""

import json
from types import SimpleNamespace


def build_completion_response(content, finish_reason="stop"):
    return 200, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}


def start_chat_server(start_http_server):
    """Start a server with `start_http_server` and return its state.

    Its replaceable `build_response` maps a request to (status, body), or to None to close the connection.
    """
    server = SimpleNamespace(build_response=_echo_last_action, requests=[], authorizations=set())
    server.response_headers = {"Retry-After-Ms": "1"}

    def handle_request(request):
        server.requests.append(payload := json.loads(request.body))
        server.authorizations.add(request.headers["Authorization"])
        if (
            response := server.build_response(payload)
            if request.path == "/v1/chat/completions"
            else (404, "?")
        ):
            status, body = response
            return (
                status,
                server.response_headers,
                (body if isinstance(body, str) else json.dumps(body)).encode(),
            )
        return None

    server.url = f"{start_http_server(handle_request).url}/v1"
    return server


def _echo_last_action(request):
    return build_completion_response(request["messages"][-1]["content"].splitlines()[-3].partition(": ")[2])
