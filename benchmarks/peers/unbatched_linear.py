"""The paper's baseline trained as the authors train it: all three heads, at batch size 1."""

from collections.abc import Iterator, Sequence

import torch
from torch import nn
from torch.nn import functional

from baselines.generation.features import VisualFeatures
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.tracks.generation.track import EASG_CLS
from evaluation.tracks.generation.types import GraphSample, GraphScores

EPOCH_COUNT = 10


class UnbatchedLinearModel(nn.Module):
    def __init__(self, train: Dataset, features: VisualFeatures) -> None:
        super().__init__()
        self.features, self.training_examples = features, []
        vocabulary = train.vocabulary
        for _, sample, target in EASG_CLS.build_examples(train.clips, train):
            relations = torch.zeros(len(sample.slots), len(vocabulary.relations))
            for slot_index, true_relations in enumerate(target.relations):
                relations[slot_index, list(true_relations)] = 1
            clip_features, region_features = map(torch.from_numpy, features.get_sample_features([sample]))
            labels = torch.tensor([target.verb]), torch.tensor(target.objects), relations
            self.training_examples.append((clip_features, region_features, *labels))
        self.verb_head = nn.Linear(clip_features.shape[1], len(vocabulary.verbs))
        self.object_head = nn.Linear(region_features.shape[1], len(vocabulary.objects))
        self.relation_head = nn.Linear(
            clip_features.shape[1] + region_features.shape[1], len(vocabulary.relations)
        )

    def iter_training_epochs(self) -> Iterator[None]:
        """Train for EPOCH_COUNT epochs, and yield after each."""
        optimizer = torch.optim.Adam(self.parameters(), 1e-3)
        scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCH_COUNT)
        for _ in range(EPOCH_COUNT):
            for example_index in torch.randperm(len(self.training_examples)).tolist():
                clip_features, region_features, verb, objects, relations = self.training_examples[
                    example_index
                ]
                concatenated_features = torch.hstack(
                    [clip_features.expand(len(region_features), -1), region_features]
                )
                loss = (
                    functional.cross_entropy(self.verb_head(clip_features), verb)
                    + functional.cross_entropy(self.object_head(region_features), objects)
                    + functional.binary_cross_entropy_with_logits(
                        self.relation_head(concatenated_features), relations
                    )
                )
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
            scheduler.step()
            yield

    @torch.no_grad()
    def predict_scores(self, samples: Sequence[GraphSample]) -> GraphScores:
        """Return the verb, object and relation probabilities of `samples`."""
        clip_features, region_features = map(torch.from_numpy, self.features.get_sample_features(samples))
        slot_counts = torch.tensor([len(sample.slots) for sample in samples])
        return GraphScores(
            self.verb_head(clip_features).softmax(1).numpy(),
            self.object_head(region_features).softmax(1).numpy(),
            self.relation_head(
                torch.hstack([clip_features.repeat_interleave(slot_counts, 0), region_features])
            )
            .sigmoid()
            .numpy(),
        )
