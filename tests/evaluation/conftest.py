import io

import pytest

from evaluation.errors import InvalidSubmissionError
from evaluation.submission_reader import read_submission
from tests.evaluation.formats import submission_files


@pytest.fixture(scope="session")
def generation_task(get_task):
    return submission_files.subsample_task(get_task("easg-cls"), 30)


@pytest.fixture(scope="session")
def anticipation_task(get_task):
    return submission_files.subsample_task(get_task("anticipation-t5"), 30)


@pytest.fixture(scope="session")
def summarization_task(get_task):
    return get_task("summarization")


@pytest.fixture(params=["generation_task", "anticipation_task", "summarization_task"])
def task(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def read_content():
    return lambda content, task: read_submission(io.BytesIO(content), task.inputs)


@pytest.fixture(scope="session")
def get_validation_error():
    """`get_validation_error(content, task)` returns the InvalidSubmissionError that `content` raises."""

    def get_error(content, task, get_other_inputs=None):
        with pytest.raises(InvalidSubmissionError) as exception_info:
            read_submission(io.BytesIO(content), task.inputs, get_other_inputs)
        submission_files.assert_well_formed(exception_info.value)
        return exception_info.value

    return get_error
