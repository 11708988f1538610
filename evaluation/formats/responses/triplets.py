"""Extracts triplets from a text and groups them into graphs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ...vocabulary import Triplet, normalize_label

DIRECT_OBJECT = "direct object"
CAMERA_WEARER_ALIASES = ("camera wearer", "cw", "c")
PREPOSITIONS = (
    *("against", "around", "between", "from", "inside", "into", "in", "near", "onto", "on", "through"),
    *("towards", "to", "under", "with"),
)
SEPARATOR_PATTERN = re.compile(r" ?(?:-{0,2}->|[→–—|]) ?| -+ ?|-+ ")

_MAX_ITEM_LENGTH = 300
_PREPOSITION_ALTERNATION = "|".join(PREPOSITIONS)
_BLOCK_HEADING_PATTERN = re.compile(r"\b(?:graph|action|prediction|guess|step|option) ?#?\d+ ?[:.)]")
_ITEM_PREFIX_PATTERN = re.compile(r"^(?:[-•#>+]+ |\d+[.)] ?|\d+ (?=[a-z])|[^:;,(\[{]{0,80}:(?!\d) ?)+")
_TRAILING_EXPLANATION_PATTERN = re.compile(r"( - (?:dobj|direct object) - [^-:;,]++): [^-;]*+$")
_TUPLE_PATTERN = re.compile(r"[(\[<]([^()\[\]<>,]*+,[^()\[\]<>]*+)[)\]>]")
_LABEL_SUFFIX_PATTERN = re.compile(r" \([^()]*\)| \[[^\[\]]*\]?|:\d+\b")
_HYPHENATED_TRIPLET_PATTERN = re.compile(
    rf"(.+)-(verb|dobj|direct[ _-]object|{_PREPOSITION_ALTERNATION})-(.+)"
)
_RELATION_PATTERN = re.compile(f"verb|dobj|{DIRECT_OBJECT}|{_PREPOSITION_ALTERNATION}")
_ARTICLE_PATTERN = re.compile(r"^(?:the|an|a) ")


@dataclass
class ParsedGraph:
    """Labels are normalized, and `dobj` is replaced by DIRECT_OBJECT."""

    verb: str
    edges: list[tuple[str, str]] = field(default_factory=list)
    """(relation, object), in response order."""
    has_verb_triplet: bool = field(default=False, compare=False)
    """Whether the response has the graph's "camera wearer - verb - …" triplet, as in the paper."""

    @property
    def noun(self) -> str:
        return next((target for relation, target in self.edges if relation == DIRECT_OBJECT), "")

    @property
    def verb_noun_pair(self) -> tuple[str, str]:
        """A label without a letter becomes empty, because validation would read it as a class number."""
        verb, noun = (label if any(map(str.isalpha, label)) else "" for label in (self.verb, self.noun))
        return verb, noun


def find_triplet_graphs(text: str) -> list[ParsedGraph]:
    """Return the graphs of the triplets in the lower-case `text`, in order."""
    blocks = [list(_iter_triplets(_iter_block_items(block))) for block in _BLOCK_HEADING_PATTERN.split(text)]
    return [graph for triplets in blocks for graph in group_triplets(_remove_prose_triplets(triplets))]


def is_triplet(labels: tuple[str, ...]) -> bool:
    """Return whether `labels` are three, and have a known relation or start with the camera wearer."""
    return len(labels) == 3 and (
        bool(_RELATION_PATTERN.fullmatch(clean_label(labels[1])))
        or clean_label(labels[0]) in CAMERA_WEARER_ALIASES
    )


def group_triplets(triplets: Iterable[Triplet]) -> list[ParsedGraph]:
    """Return `triplets` grouped into one graph per verb. An object-object edge attaches to its target."""
    edges = [_normalize_triplet(triplet) for triplet in triplets]
    verbs = {target for _, relation, target in edges if relation == "verb"}
    verbs |= {source for source, relation, _ in edges if relation == DIRECT_OBJECT}
    graphs: list[ParsedGraph] = []
    for source, relation, target in edges:
        current_graph = graphs[-1] if graphs else None
        if relation == "verb":
            if current_graph is None or current_graph.has_verb_triplet or current_graph.verb != target:
                graphs.append(ParsedGraph(target))
            graphs[-1].has_verb_triplet = True
            continue
        if current_graph is None or (
            source in verbs and _is_new_graph_start(current_graph, source, relation)
        ):
            graphs.append(current_graph := ParsedGraph(source))
        if (relation, target) not in current_graph.edges:
            current_graph.edges.append((relation, target))
    return graphs


def _normalize_triplet(triplet: Triplet) -> Triplet:
    source, relation, target = map(clean_label, triplet)
    if source in CAMERA_WEARER_ALIASES and not _RELATION_PATTERN.fullmatch(
        relation
    ):  # "camera wearer - take - cup"
        return relation, DIRECT_OBJECT, target
    return source, DIRECT_OBJECT if relation == "dobj" else relation, target


def _is_new_graph_start(graph: ParsedGraph, verb: str, relation: str) -> bool:
    if relation == DIRECT_OBJECT and graph.noun:
        return True
    # A word can be both a verb and an object, as in "drill - with - bit".
    return verb not in (graph.verb, *CAMERA_WEARER_ALIASES, *(target for _, target in graph.edges)) and bool(
        graph.edges
    )


def clean_label(text: str) -> str:
    """Return `text` normalized, without its article, punctuation and parenthesized comment."""
    return _ARTICLE_PATTERN.sub(
        "", normalize_label(_LABEL_SUFFIX_PATTERN.sub("", text)).strip(" .,;:!\"'“”‘’()[]{}")
    )


def _remove_prose_triplets(triplets: list[Triplet]) -> list[Triplet]:
    """Dashes also separate prose, so an unknown relation requires a source that another triplet has."""
    known_labels = {
        clean_label(label) for triplet in triplets if is_triplet(triplet) for label in triplet[::2]
    }
    return [triplet for triplet in triplets if clean_label(triplet[0]) in known_labels]


def _iter_block_items(block: str) -> Iterator[str]:
    """Yield each triplet in `block`, or each comma-separated sequence of them."""
    for line in _TUPLE_PATTERN.sub(_rewrite_tuple_match, block).splitlines():
        line = _TRAILING_EXPLANATION_PATTERN.sub(r"\1", " ".join(line.strip(" |").split()))
        for item in re.split(r";|\.(?: |$)", _ITEM_PREFIX_PATTERN.sub("", line)):
            if item := _ITEM_PREFIX_PATTERN.sub("", item.strip(" ,[]")):
                yield item


def _rewrite_tuple_match(match: re.Match[str]) -> str:
    """Return a matched tuple such as (take, dobj, cup) in dash-separated form."""
    if SEPARATOR_PATTERN.search(match[1]):
        return match[1]
    labels = tuple(part.strip() for part in match[1].split(","))
    return f";{' - '.join(labels)};" if len(labels) == 3 else match[0]


def _iter_triplets(items: Iterable[str]) -> Iterator[Triplet]:
    for item in items:
        segments = [segment.strip() for segment in item.split(",")]
        if len(segments) == 3 and _RELATION_PATTERN.fullmatch(clean_label(segments[1])):
            yield segments[0], segments[1], segments[2]
            continue
        for segment in segments:
            parts = SEPARATOR_PATTERN.split(segment[:_MAX_ITEM_LENGTH])
            if len(parts) == 1 and (match := _HYPHENATED_TRIPLET_PATTERN.fullmatch(parts[0])):
                parts = list(match.groups())
            # A chain such as "cw - verb - take - direct object - cup" is two triplets.
            for start in range(0, len(parts) - 2, 2):
                if all(map(clean_label, parts[start : start + 3])):
                    yield parts[start], parts[start + 1], parts[start + 2]
