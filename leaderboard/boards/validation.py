"""Reports a model's validation errors as a ServiceError."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

from leaderboard.core.exceptions import ServiceError


@contextmanager
def translate_validation_errors() -> Iterator[None]:
    """Turn a ValidationError of the block into a ServiceError that names each invalid field."""
    try:
        yield
    except ValidationError as error:
        messages = (
            errors[0] if name == NON_FIELD_ERRORS else f"{name}: {errors[0]}"
            for name, errors in error.message_dict.items()
        )
        raise ServiceError(" ".join(messages)) from error
