"""Runs the loader and the evaluator of a checkout of yrcong/STTran.

Imports that they do not use here are stubbed. The Cython IoU is compiled if Cython is installed, and
otherwise replaced by a Python function.
"""

import contextlib
import io
import os
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

import numpy as np
from numpy.typing import NDArray

from benchmarks.peers.plain_action_genome import compute_iou

CHECKOUT_VARIABLE = "STTRAN_CHECKOUT"
CONSTRAINTS = {"with_constraint": "with", "semi_constraint": "semi", "no_constraint": "no"}
_UNUSED_MODULES = (
    *("h5py", "dill", "scipy.misc", "PIL", "torchvision.transforms"),
    "fasterRCNN.lib.model.utils.blob",
)


def find_checkout() -> Path | None:
    """Return the directory in CHECKOUT_VARIABLE, or None if it is not set or torch is missing."""
    directory = os.environ.get(CHECKOUT_VARIABLE)
    return Path(directory).resolve() if directory and find_spec("torch") else None


def has_compiled_iou() -> bool:
    """Return whether the evaluator runs with its own Cython IoU."""
    return bool(find_spec("Cython") and find_spec("setuptools"))


def load_test_split(checkout: Path, data_directory: Path, filter_small_box: bool) -> Any:
    """Return the `AG` dataset of `checkout` for `data_directory`, with its `filter_small_box` option."""
    dataset_class = _run_module(checkout / "dataloader/action_genome.py", {})["AG"]
    with (
        tempfile.TemporaryDirectory() as directory,
        contextlib.chdir(directory),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        # The loader reads the filtered file from its own source directory.
        Path("dataloader").symlink_to(data_directory / "annotations")
        return dataset_class("test", "large", f"{data_directory}/", filter_small_box=filter_small_box)


def evaluate_videos(
    checkout: Path, dataset: Any, track: str, outputs: Iterable[Mapping[str, Any]]
) -> dict[str, float]:
    """Return R@K ×100 by metric key for `outputs`, one per video of `dataset`, as `test.py` computes them."""
    mode = track.removeprefix("ag-")
    evaluators = {
        key: load_evaluator_class(checkout)(
            mode,
            dataset.object_classes,
            dataset.relationship_classes,
            dataset.attention_relationships,
            dataset.spatial_relationships,
            dataset.contacting_relationships,
            constraint=constraint,
            semithreshold=0.9,
        )
        for key, constraint in CONSTRAINTS.items()
    }
    for annotations, output in zip(dataset.gt_annotations, outputs, strict=True):
        for evaluator in evaluators.values():
            evaluator.evaluate_scene_graph(annotations, dict(output))
    return {
        f"{key}_r{k}": 100 * float(np.mean(evaluator.result_dict[f"{mode}_recall"][k]))
        for key, evaluator in evaluators.items()
        for k in (10, 20, 50)
    }


@cache
def load_evaluator_class(checkout: Path) -> Any:
    """Return the evaluator of `checkout`. The first call compiles its IoU."""
    compute_overlaps = _compile_iou(checkout) if has_compiled_iou() else _compute_overlaps
    modules = {
        "lib.ults.pytorch_misc": SimpleNamespace(**_run_module(checkout / "lib/ults/pytorch_misc.py", {})),
        "lib.fpn.box_intersections_cpu.bbox": SimpleNamespace(bbox_overlaps=compute_overlaps),
    }
    return _run_module(checkout / "lib/evaluation_recall.py", modules)["BasicSceneGraphEvaluator"]


def _run_module(path: Path, modules: Mapping[str, Any]) -> dict[str, Any]:
    """Return the globals of the script `path`, whose imports of `modules` are replaced."""
    import torch  # noqa: F401  # It must not see the stubs.

    stubs = {name: MagicMock() for name in _UNUSED_MODULES} | dict(modules)
    originals = {name: sys.modules[name] for name in stubs if name in sys.modules}
    sys.modules.update(stubs)
    try:
        return runpy.run_path(str(path))
    finally:
        for name in stubs:
            del sys.modules[name]
        sys.modules.update(originals)


def _compile_iou(checkout: Path) -> Any:
    source = (checkout / "lib/fpn/box_intersections_cpu/bbox.pyx").read_text()
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "sttran_iou.pyx").write_text(source.replace("np.float\n", "np.float64\n"))
        subprocess.run(
            [sys.executable, "-m", "Cython.Build.Cythonize", "-i", "sttran_iou.pyx"],
            cwd=directory,
            env=os.environ | {"CPATH": np.get_include()},
            capture_output=True,
            check=True,
        )
        sys.path.append(directory)
        try:
            return import_module("sttran_iou").bbox_overlaps
        finally:
            sys.path.remove(directory)


def _compute_overlaps(boxes: NDArray[Any], others: NDArray[Any]) -> NDArray[np.float64]:
    return np.array([[compute_iou(box, other) for other in others.tolist()] for box in boxes.tolist()])
