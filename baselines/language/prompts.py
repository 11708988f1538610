"""The paper's four-part prompt, and the text formats of an action."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from baselines.actions import get_complements
from evaluation.datasets.ego4d_easg.annotations import Action

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletionMessageParam


class Prompt(NamedTuple):
    instruction: str
    input_example: str
    output_example: str
    input: str

    def build_messages(self) -> list["ChatCompletionMessageParam"]:
        """Return the chat messages. There is no system message, because some chat templates reject it."""
        return [
            {"role": "user", "content": f"{self.instruction}\n\n{self.input_example}"},
            {"role": "assistant", "content": self.output_example},
            {"role": "user", "content": self.input},
        ]


def build_example_action(
    verb: str, noun: str, *complements: tuple[str, str], narration: str | None = None
) -> Action:
    """Return an action of `verb` and `noun` for a prompt example. `complements` are (preposition, object)."""
    edges = ((verb, relation, target) for relation, target in (("direct object", noun), *complements))
    return Action(verb, noun, (("camera wearer", "verb", verb), *edges), narration)


def format_numbered_lines(heading: str, lines: Iterable[str]) -> str:
    """Return `lines` joined by newlines, each prefixed by `heading` and its number."""
    return "\n".join(f"{heading} {number}: {line}" for number, line in enumerate(lines, 1))


def format_triplets(action: Action) -> str:
    """Return the triplets of `action` as `subject - relation - object; ...`."""
    return "; ".join(" - ".join(triplet) for triplet in action.triplets)


def format_verb_noun_pair(action: Action) -> str:
    """Return `action` as `verb noun`."""
    return f"{action.verb} {action.noun}"


def format_action_sentence(action: Action) -> str:
    """Return `action` as `Camera wearer verb noun preposition object ...`."""
    return " ".join(["Camera wearer", format_verb_noun_pair(action), *map(" ".join, get_complements(action))])
