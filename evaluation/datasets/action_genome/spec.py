"""The DatasetSpec of Action Genome. Modules that scoring does not need are imported on first use."""

from pathlib import Path

from ..base import Credit, DatasetSpec, Licence
from ..presentation import DatasetStatistics
from .annotations import FILTERED_OBJECT_FILE_NAME, OBJECT_FILE_NAME, ActionGenomeDataset
from .explorer import ActionGenomeExplorer

OBJECT_CLASS_PATH = "annotations/object_classes.txt"
RELATION_CLASS_PATH = "annotations/relationship_classes.txt"
PERSON_PATH = "annotations/person_bbox.pkl"
OBJECT_PATH = f"annotations/{OBJECT_FILE_NAME}"
FILTERED_OBJECT_PATH = f"annotations/{FILTERED_OBJECT_FILE_NAME}"
REPOSITORY_URL = "https://github.com/JingweiJ/ActionGenome"
BIBTEX = """@inproceedings{ji2020action,
  title     = {Action Genome: Actions as Compositions of Spatio-temporal Scene Graphs},
  author    = {Ji, Jingwei and Krishna, Ranjay and Fei-Fei, Li and Niebles, Juan Carlos},
  booktitle = {Proceedings of the IEEE/CVF Conference on Computer Vision and Pattern Recognition},
  pages     = {10236--10247},
  year      = {2020}
}"""


class ActionGenomeSpec(DatasetSpec[ActionGenomeDataset]):
    def list_source_files(self, directory: Path) -> list[Path]:
        filtered_path = directory / FILTERED_OBJECT_PATH
        return super().list_source_files(directory) + ([filtered_path] if filtered_path.is_file() else [])

    def read_source(self, directory: Path) -> ActionGenomeDataset:
        from .source import read_source

        self.list_source_files(directory)
        return read_source(directory)

    def write_synthetic_source(self, directory: Path, seed: int = 0, scale: int = 1) -> None:
        from .synthetic import write_synthetic_dataset

        write_synthetic_dataset(directory, seed, 10 * scale, 6 * scale)

    def compute_statistics(self, dataset: ActionGenomeDataset) -> DatasetStatistics:
        from .statistics import compute_dataset_statistics

        return compute_dataset_statistics(dataset)


ACTION_GENOME = ActionGenomeSpec(
    name="action-genome",
    title="Action Genome",
    description="Action Genome describes sampled frames of the Charades videos as scene graphs: a person, "
    "the objects they interact with, and their attention, spatial and contacting relations.",
    licence=Licence(
        name="Action Genome and Charades",
        url=REPOSITORY_URL,
        restriction="Action Genome annotates the Charades videos, which each user obtains under their own "
        "licence",
    ),
    credit=Credit(
        summary="Action Genome by Ji, Krishna, Fei-Fei and Niebles (CVPR 2020), on the Charades videos.",
        urls_by_title={
            "Action Genome": REPOSITORY_URL,
            "Charades": "https://prior.allenai.org/projects/charades",
        },
        bibtex=BIBTEX,
    ),
    training_restriction="Never on this split's labels, nor on Charades' annotations of its videos.",
    dataset_type=ActionGenomeDataset,
    source_paths=(OBJECT_CLASS_PATH, RELATION_CLASS_PATH, PERSON_PATH, OBJECT_PATH),
    source_hint=f"Give --data the parent of annotations/. {REPOSITORY_URL} links to the files.",
    explorer=ActionGenomeExplorer(),
)
