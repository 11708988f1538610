import io
import os

import pytest
import schemathesis
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings, strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from leaderboard.accounts.tokens import create_token
from leaderboard.challenges.models import Challenge
from tests.leaderboard.annotation.route_project import create_route_project

EXAMPLE_COUNT = int(os.environ.get("API_EXAMPLES", 8))
"""The number of generated requests per operation."""

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


def test_schema_is_valid_without_warnings(db):
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=io.StringIO())


@pytest.fixture
def persistent_connection():
    """Keep the database connection open, so that WSGI requests run in the test's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_responses_to_generated_requests_conform_to_the_schema(
    board, create_user, upload_submission, persistent_connection
):
    user = create_user("Graph Lab")
    submission = upload_submission(user, board, 0.5)
    dates = {"opens_at": board.edition.created_at, "closes_at": "2099-01-01T00:00Z"}
    Challenge.objects.create(name="Cup", slug="cup", **dates).boards.add(board)
    path_values = {"track": board.track, "split": board.split, "slug": "cup", "form": "json"}
    path_values |= dict.fromkeys(("id", "other"), str(submission.uid))
    route_values = create_route_project([user], "C takes a bowl")
    annotation_values = {"project": "pilot", "frame": "pnr", "number": 1} | {
        name: str(route_values[f"annotation_{key}"])
        for name, key in (("id", "task"), ("action", "action"), ("clip", "clip"))
    }
    authorization_header = {"Authorization": f"Bearer {create_token(user, 'test')[1]}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/", get_wsgi_application())
    status_codes = set()

    for operation in (result.ok() for result in schema.get_all_operations()):
        cases = strategies.one_of(
            operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
        )

        @given(cases, strategies.integers(0, 5))
        @settings(
            max_examples=EXAMPLE_COUNT,
            derandomize=True,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        def validate_case(case, variant):
            # Variant 4 keeps the generated path and variant 5 omits the token. The others use existing
            # objects and a valid token, without which almost every response would be a 401 or a 404.
            if variant != 4 and "/me/" not in case.path and "/team/" not in case.path:
                values = annotation_values if "/annotation/" in case.path else path_values
                case.path_parameters |= {
                    name: values[name] for name in case.path_parameters if name in values
                }
            with transaction.atomic():
                response = case.call(
                    headers={"Accept-Encoding": "identity"} | (authorization_header if variant != 5 else {})
                )
                transaction.set_rollback(True)
            status_codes.add(response.status_code)
            case.validate_response(response, checks=CHECKS)

        validate_case()
    assert status_codes >= {200, 201, 400, 401, 404, 409}

    # Whether a generated upload is valid depends on the modules that Hypothesis takes constants from.
    upload_case = schema["/api/v1/boards/{track}/{split}/submissions/"]["POST"].Case(
        path_parameters={"track": board.track, "split": board.split},
        body={"file": b"{}", "method": "Valid"},
        media_type="multipart/form-data",
    )
    assert upload_case.call_and_validate(headers=authorization_header, checks=CHECKS).status_code == 202
