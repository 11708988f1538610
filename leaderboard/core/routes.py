"""Routes that exist once for each dataset."""

from collections.abc import Callable
from typing import Any

from django.urls import URLPattern, path, register_converter
from django.urls.converters import SlugConverter

from evaluation.datasets import DATASETS, DEFAULT_DATASET


class DatasetNameConverter(SlugConverter):
    def to_python(self, value: str) -> str:
        if value not in DATASETS:
            raise ValueError(f"{value!r} is not a registered dataset.")
        return value


register_converter(DatasetNameConverter, "dataset")


def build_dataset_routes(
    route: str, default_route: str, view: Callable[..., Any], name: str
) -> list[URLPattern]:
    """Return the patterns of `view` under the URL name `name`.

    `route` contains `<dataset:dataset_name>`, and `default_route` implies the default dataset. `reverse`
    tries the last pattern first, so it returns `default_route` for that dataset.
    """
    return [
        path(route, view, name=name),
        path(default_route, view, {"dataset_name": DEFAULT_DATASET.name}, name=name),
    ]
