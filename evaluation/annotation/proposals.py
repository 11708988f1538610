"""Proposes an action's indirect edges, ranked by a logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from ..datasets.ego4d_easg.annotations import Action, Dataset
from ..datasets.ego4d_easg.spec import EGO4D_EASG
from ..vocabulary import Vocabulary, normalize_label
from .graphs import DIRECT_OBJECT, HANDS, VERB_NODE, Edge, GraphAnnotation, build_graph
from .narrations import extract_verb_and_noun
from .proposal_features import DEFAULT_RELATIONS, TrainCounts, build_candidates

ANNOTATED_DATASET = EGO4D_EASG
"""The dataset whose train split gives the proposals, and to which annotation adds hidden splits."""

PROPOSAL_COUNT = 8

FEATURE_WEIGHTS = {
    "bias": (-4.39, -2.91, -1.18),
    "direct_object": (-0.49, -3.33, -1.15),
    "known_object": (-0.24, 0.56, -1.18),
    "mentioned": (0.0, -2.91, 0.51),
    "other_hand_mentioned": (0.0, 0.0, -0.81),
    "other_object_mentioned": (-0.53, 0.0, 0.0),
    "first_prepositional_object": (0.0, 0.02, 0.0),
    "mentioned_as_verb": (0.0, -1.39, 0.0),
    "mentioned_as_head": (0.0, 2.07, 0.51),
    "mentioned_after_preposition": (0.0, 1.37, -0.58),
    "narrated_relation": (0.0, 0.1, 0.67),
    "relation_given_class": (0.3, -1.02, -0.41),
    "relation_given_verb": (0.39, 0.18, 0.5),
    "relation_given_preposition": (-0.42, 0.53, 0.01),
    "relation_given_object": (0.47, 0.43, 0.36),
    "prepositional_direct_object": (0.0, 0.79, 0.0),
    "train_verb_class_rate": (0.98, 0.68, 0.09),
    "train_all_edge_rate": (0.23, -0.29, 0.06),
    "train_all_object_rate": (0.08, -0.73, -0.35),
    "train_verb_edge_rate": (1.5, 1.37, 1.07),
    "train_verb_object_rate": (-0.41, -1.24, -0.35),
    "train_noun_edge_rate": (0.8, 0.73, 0.73),
    "train_noun_object_rate": (0.99, 0.05, -0.02),
    "clip_is_short": (0.47, 0.72, 0.85),
    "clip_has_edge": (1.03, -0.45, -0.21),
    "clip_has_object": (0.35, 0.01, -0.17),
    "clip_has_direct_object": (-0.42, 0.13, 0.0),
    "clip_recent_direct_object_rate": (0.83, 0.37, 0.0),
    "relation_given_clip": (0.3, 0.59, 0.27),
    "clip_all_edge_rate": (-0.85, 0.53, -0.16),
    "clip_all_object_rate": (0.22, 0.96, 0.05),
    "clip_recent_edge_rate": (-0.69, -0.66, 0.24),
    "clip_recent_object_rate": (1.74, 0.98, 1.46),
    "clip_verb_edge_rate": (2.14, 1.7, 0.71),
    "clip_verb_object_rate": (0.51, -0.89, 0.2),
    "clip_noun_edge_rate": (0.44, 0.47, 0.5),
    "clip_noun_object_rate": (1.85, 0.21, 0.41),
}
"""By OBJECT_GROUPS. The output of `python -m benchmarks.annotation.tuning`, which uses only train."""


class Proposal(Struct, frozen=True):
    """An edge from the verb."""

    relation: str
    object: str


@dataclass(frozen=True)
class ProposalModel:
    vocabulary: Vocabulary
    """Train's labels, normalized and sorted, for completion and `find_unknown_labels`."""
    counts: TrainCounts

    def extract_verb_and_noun(self, narration: str) -> tuple[str, str] | None:
        """Return the verb and the direct object of `narration`, or None if it has no such clause."""
        return extract_verb_and_noun(narration, self.counts.lexicon)

    def propose_edges(
        self,
        narration: str,
        verb: str,
        noun: str,
        earlier_graphs: Sequence[GraphAnnotation] = (),
        count: int = PROPOSAL_COUNT,
    ) -> list[Proposal]:
        """Return the `count` most probable edges, best first. `earlier_graphs` are the clip's, in order."""
        relations = self.counts.relations
        candidates = build_candidates(
            self.counts, narration, normalize_label(verb), normalize_label(noun), earlier_graphs
        )
        scores = np.zeros((len(candidates.objects), len(relations)))
        for name, values in candidates.features.items():
            scores += np.take(FEATURE_WEIGHTS[name], candidates.groups)[:, None] * values
        return [
            Proposal(relations[index % len(relations)], candidates.objects[index // len(relations)])
            for index in np.argsort(-scores, axis=None, kind="stable")[:count].tolist()
        ]


def build_proposal_model(dataset: Dataset | None) -> ProposalModel:
    """Return the model of the train split of `dataset`. For None, it knows only hands and prepositions."""
    vocabulary = dataset.vocabulary if dataset else Vocabulary((), HANDS, (DIRECT_OBJECT, *DEFAULT_RELATIONS))
    clips = dataset.select_split("train").clips if dataset else ()
    examples = [(action.narration or "", convert_action(action)) for clip in clips for action in clip.actions]
    verbs, objects, relations = (
        tuple(sorted(set(map(normalize_label, labels))))
        for labels in (vocabulary.verbs, vocabulary.objects, vocabulary.relations)
    )
    return ProposalModel(Vocabulary(verbs, objects, relations), TrainCounts(examples, vocabulary))


def convert_action(action: Action) -> GraphAnnotation:
    """Return the published `action` as a graph without boxes."""
    edges = (
        Edge(VERB_NODE if source == action.verb else source, relation, target)
        for source, relation, target in action.triplets
        if relation not in ("verb", "direct object")
    )
    return build_graph(action.verb, action.noun, edges)
