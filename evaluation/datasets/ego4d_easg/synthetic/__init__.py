"""A synthetic dataset, for running the project without the real annotations."""

from .master_writer import write_synthetic_master_file
from .source_writer import REAL_DATASET_SCALE, write_synthetic_dataset

__all__ = ["REAL_DATASET_SCALE", "write_synthetic_dataset", "write_synthetic_master_file"]
