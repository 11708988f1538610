"""The candidate edges of an action, and their features for the ranking in `proposals`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..formats.responses.lexicon import Lexicon
from ..vocabulary import Vocabulary, normalize_label
from .graphs import DIRECT_OBJECT, HANDS, GraphAnnotation, strip_instance_suffix
from .narrations import list_mentions

DEFAULT_RELATIONS = ("with", "in", "on", "from", "into", "to")
"""Proposed even if train lacks them."""

OBJECT_GROUPS = ("unmentioned", "mentioned", "hand")
"""Each group of objects has its own feature weights."""

_FREQUENT_OBJECT_COUNT = 5
_MAX_HISTORY_LENGTH = 60
_HISTORY_DECAY = 0.7

Array = NDArray[np.float64]


class TrainCounts:
    """Counts of the indirect edges in `examples`, which are (narration, graph)."""

    def __init__(self, examples: Sequence[tuple[str, GraphAnnotation]], vocabulary: Vocabulary) -> None:
        self.relations = tuple(
            sorted({*DEFAULT_RELATIONS, *map(normalize_label, vocabulary.relations)} - {DIRECT_OBJECT})
        )
        self.relation_indices = {relation: index for index, relation in enumerate(self.relations)}
        # The published vocabulary also has the labels that occur only in val.
        labels = {strip_instance_suffix(target) for _, graph in examples for _, _, target in graph.triplets}
        verbs, objects = (
            labels.intersection(map(normalize_label, x)) for x in (vocabulary.verbs, vocabulary.objects)
        )
        self.lexicon = Lexicon(verbs, (*objects, *HANDS))
        self.object_counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        """By context, such as ("verb", "cut")."""
        self.graph_counts: Counter[tuple[str, str]] = Counter()
        self._relation_counts: dict[tuple[str | bool, ...], Array] = defaultdict(self._create_relation_row)
        self._zero_row = self._create_relation_row()
        for narration, graph in examples:
            self._count_graph(narration, graph)

    def get_relation_counts(self, keys: Iterable[tuple[str | bool, ...]]) -> Array:
        """Return [keys, relations]."""
        return np.array([self._relation_counts.get(key, self._zero_row) for key in keys])

    def _create_relation_row(self) -> Array:
        return np.zeros(len(self.relations))

    def _count_graph(self, narration: str, graph: GraphAnnotation) -> None:
        prepositions = {item.label: item.preposition for item in list_mentions(narration, self.lexicon)}
        contexts = [("all", ""), ("verb", graph.verb), ("noun", graph.noun)]
        self.graph_counts.update(contexts)
        for _, relation, name in graph.triplets[2:]:
            if relation not in self.relation_indices:
                continue
            label = strip_instance_suffix(name)
            is_hand = label in HANDS
            for context in contexts:
                self.object_counts[context][label] += 1
            for key in (
                *((*context, label) for context in contexts),
                ("class", is_hand),
                ("verb class", graph.verb, is_hand),
                ("preposition class", prepositions.get(label, "absent"), is_hand),
            ):
                self._relation_counts[key][self.relation_indices[relation]] += 1


@dataclass(frozen=True)
class Candidates:
    objects: list[str]
    groups: NDArray[np.intp]
    """Each object's index in OBJECT_GROUPS."""
    features: dict[str, Array]
    """By name. Each broadcasts to [objects, relations]."""


def build_candidates(
    counts: TrainCounts, narration: str, verb: str, noun: str, earlier_graphs: Sequence[GraphAnnotation]
) -> Candidates:
    """Return the hands and the objects of `narration`, `earlier_graphs` and `counts`, with their features."""
    mentions = {mention.label: mention for mention in list_mentions(narration, counts.lexicon)}
    history = list(reversed(earlier_graphs[-_MAX_HISTORY_LENGTH:]))
    frequent_objects = [
        label
        for context in (("all", ""), ("verb", verb), ("noun", noun))
        for label, _ in counts.object_counts.get(context, Counter()).most_common(_FREQUENT_OBJECT_COUNT)
    ]
    history_objects = [strip_instance_suffix(name) for graph in history for name in graph.object_names]
    objects = list(dict.fromkeys([*HANDS, *mentions, *history_objects, *frequent_objects]))

    def to_column(values: Iterable[float]) -> Array:
        return np.fromiter(values, np.float64, len(objects))[:, None]

    def estimate_relations(keys: Iterable[tuple[str | bool, ...]], prior: Array) -> Array:
        relation_counts = counts.get_relation_counts(keys) + 3 * prior
        probabilities: Array = relation_counts / relation_counts.sum(axis=1, keepdims=True)
        return probabilities

    hand_flags = [label in HANDS for label in objects]
    prepositions = [mentions[label].preposition if label in mentions else "absent" for label in objects]
    is_hand, is_mentioned = to_column(hand_flags), to_column(label in mentions for label in objects)
    relations = np.array(counts.relations)
    is_narrated = (np.array(prepositions)[:, None] == relations).astype(float)
    # These priors decide the ranking when train is small or absent.
    default_prior = np.where(np.isin(relations, DEFAULT_RELATIONS), 1.0, 0.1) + 10 * is_hand * (
        relations == "with"
    )
    class_prior = estimate_relations((("class", flag) for flag in hand_flags), default_prior)
    verb_relations = estimate_relations((("verb class", verb, flag) for flag in hand_flags), class_prior)
    preposition_relations = estimate_relations(
        (("preposition class", *key) for key in zip(prepositions, hand_flags, strict=True)),
        class_prior + is_narrated,
    )
    prepositional_objects = [
        label for label, item in mentions.items() if item.preposition and item.is_head and label not in HANDS
    ]
    verb_class_counts = counts.get_relation_counts(("verb class", verb, flag) for flag in hand_flags)
    features = {
        "bias": np.ones((1, 1)),
        "direct_object": to_column(label == noun for label in objects),
        "known_object": to_column(label in counts.lexicon.nouns for label in objects),
        "mentioned": is_mentioned,
        "other_hand_mentioned": is_hand * (1 - is_mentioned) * any(hand in mentions for hand in HANDS),
        "other_object_mentioned": (1 - is_hand) * (1 - is_mentioned) * bool(prepositional_objects),
        "first_prepositional_object": to_column(label in prepositional_objects[:1] for label in objects),
        "mentioned_as_verb": is_mentioned * to_column(label == verb.partition(" ")[0] for label in objects),
        "mentioned_as_head": to_column(label in mentions and mentions[label].is_head for label in objects),
        "mentioned_after_preposition": to_column(name not in ("", "absent") for name in prepositions),
        "narrated_relation": is_narrated,
        "relation_given_class": np.log(class_prior),
        "relation_given_verb": np.log(verb_relations),
        "relation_given_preposition": np.log(preposition_relations),
        "relation_given_object": np.log(
            estimate_relations((("all", "", label) for label in objects), class_prior)
        ),
    }
    features["prepositional_direct_object"] = (
        features["direct_object"] * features["mentioned_after_preposition"]
    )
    features["train_verb_class_rate"] = np.log(
        (verb_class_counts.sum(axis=1, keepdims=True) + 2) / (counts.graph_counts["verb", verb] + 4)
    )
    for context in (("all", ""), ("verb", verb), ("noun", noun)):
        edge_counts = counts.get_relation_counts((*context, label) for label in objects)
        rates = edge_counts / (counts.graph_counts[context] + 5)
        features[f"train_{context[0]}_edge_rate"] = np.sqrt(rates)
        features[f"train_{context[0]}_object_rate"] = np.sqrt(rates.sum(axis=1, keepdims=True))

    features |= _compute_history_features(counts, history, objects, (verb, noun), verb_relations)
    groups = np.where(is_hand, OBJECT_GROUPS.index("hand"), is_mentioned)[:, 0].astype(np.intp)
    return Candidates(objects, groups, features)


def _compute_history_features(
    counts: TrainCounts,
    history: Sequence[GraphAnnotation],
    objects: Sequence[str],
    pair: tuple[str, str],
    relation_prior: Array,
) -> dict[str, Array]:
    """Return the features of `objects` in `history`, latest graph first, for the (verb, noun) `pair`."""
    verb, noun = pair
    object_indices = {label: index for index, label in enumerate(objects)}
    # The last column counts direct objects, and relations that train lacks.
    ages, rows, columns = (
        np.array(
            [
                (age, object_indices[strip_instance_suffix(name)], counts.relation_indices.get(relation, -1))
                for age, graph in enumerate(history)
                for _, relation, name in graph.triplets[1:]
            ],
            np.intp,
        )
        .reshape(-1, 3)
        .T
    )
    graph_weights = np.array(
        [(1, _HISTORY_DECAY**age, item.verb == verb, item.noun == noun) for age, item in enumerate(history)]
    ).reshape(-1, 4)
    history_counts = np.zeros((4, len(objects), len(counts.relations) + 1))
    np.add.at(history_counts, (slice(None), rows, columns), graph_weights[ages].T)
    history_rates = history_counts / (graph_weights.sum(axis=0)[:, None, None] + 1)
    edge_counts = history_counts[0, :, :-1]
    smoothed_counts = edge_counts + 2 * relation_prior
    features = {
        "clip_is_short": np.full((1, 1), 4 / (4 + len(history))),
        "clip_has_edge": np.sign(edge_counts),
        "clip_has_object": np.sign(edge_counts.sum(axis=1, keepdims=True)),
        "clip_has_direct_object": np.sign(history_counts[0, :, -1:]),
        "clip_recent_direct_object_rate": np.sqrt(history_rates[1, :, -1:]),
        "relation_given_clip": np.log(smoothed_counts / smoothed_counts.sum(axis=1, keepdims=True)),
    }
    for name, rates in zip(("all", "recent", "verb", "noun"), history_rates, strict=True):
        features[f"clip_{name}_edge_rate"] = np.sqrt(rates[:, :-1])
        features[f"clip_{name}_object_rate"] = np.sqrt(rates[:, :-1].sum(axis=1, keepdims=True))
    return features
