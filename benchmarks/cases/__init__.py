"""One module per group of cases. Each defines `CASES` and is listed in `_CASE_MODULES`."""

from benchmarks.cases import (
    action_genome,
    annotation_load,
    annotation_page,
    annotation_quality,
    boards,
    console,
    detection,
    ensembles,
    frames,
    generation,
    limits,
    pages,
    startup,
    summarization,
    training,
    uploads,
)

_CASE_MODULES = (
    frames,
    generation,
    detection,
    action_genome,
    limits,
    summarization,
    training,
    ensembles,
    startup,
    uploads,
    pages,
    boards,
    console,
    annotation_load,
    annotation_page,
    annotation_quality,
)
CASES_BY_NAME = {case.name: case for module in _CASE_MODULES for case in module.CASES}
