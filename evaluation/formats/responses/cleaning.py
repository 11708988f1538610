"""Removes echoed prompts, reasoning, special tokens and markup from a completion."""

import html
import re

from ..message_formatting import sanitize_text
from ..special_tokens import ANSWER_TAG_NAMES, REASONING_TAG_NAMES, SPECIAL_TOKEN_PATTERN

MAX_ANSWER_LENGTH = 20_000


def _build_tag_pattern(names: str, *, is_closing: bool, extra_pattern: str) -> re.Pattern[str]:
    slash, boundary = ("/", "end") if is_closing else ("", "(?:begin|start)")
    return re.compile(
        rf"<\|?{slash}(?:{names})(?: [^<>\n]{{0,60}})?\|?>|[\[◁]{slash}(?:{names})[\]▷]"
        rf"|<\|?{boundary}_(?:of_)?(?:{names})\|?>|{extra_pattern}",
        re.I | re.M,
    )


_REASONING_START_PATTERN = _build_tag_pattern(
    REASONING_TAG_NAMES,
    is_closing=False,
    extra_pattern=r"<\|channel\|?>(?:analysis|thought)|\AThinking\.\.\.$|(?-i:\Aanalysis(?=[A-Z]))",
)
_REASONING_END_PATTERN = _build_tag_pattern(
    REASONING_TAG_NAMES,
    is_closing=True,
    extra_pattern=r"<channel\|>|<\|channel\|>final|assistantfinal|^\.\.\.done thinking\.",
)
_ANSWER_START_PATTERN = _build_tag_pattern(
    ANSWER_TAG_NAMES, is_closing=False, extra_pattern=r"<\|begin_of_box\|>"
)
_ANSWER_END_PATTERN = _build_tag_pattern(ANSWER_TAG_NAMES, is_closing=True, extra_pattern=r"<\|end_of_box\|>")
_REASONING_FENCE_PATTERN = re.compile(rf"```{REASONING_TAG_NAMES}\n[^`]*+(?:```)?", re.I)
_FUNCTION_DEFINITION_PATTERN = re.compile(r"^def \w++\(.*+(?:\n++[ \t].*+)*+", re.M)
_BOXED_PATTERN = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*+\})*+)\}")


def _build_turn_pattern(roles: str, extra_pattern: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?:<\|im_start\|>|<\|start_header_id\|>|<start_of_turn>|<\|turn>) ?(?:{roles})\b"
        rf"|<[|｜](?:{roles})[|｜]>|^(?:### )?(?:{roles})(?::|$)|{extra_pattern}",
        re.I | re.M,
    )


_PROMPT_TURN_PATTERN = _build_turn_pattern("system|user|human", r"\[INST\]|^### Instruction:")
_ASSISTANT_TURN_PATTERN = _build_turn_pattern(
    "assistant|model", r"\[/INST\]|^### Response:|(?-i: ASSISTANT:)"
)
_END_TOKEN_PATTERN = re.compile(
    r"</s>|<eos>|<end_of_(?:turn|utterance)>|<turn\|>|<｜end▁of▁sentence｜>"
    r"|<\|(?:im_end|eot_id|eot|endoftext|end_of_text|end|return)\|>"
)
_ANSI_ESCAPE_PATTERN = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_XML_FIELD_PATTERN = re.compile(r"<(verb|noun|object)>([^<>]*+)</\1>", re.I)
_BLOCK_TAG_PATTERN = re.compile(
    r"</?(?:[ou]l|li|p|br|div|(?:next_)?actions?|predictions?|guess(?:es)?)(?:[ _\d/][^<>,]{0,60})?>", re.I
)
_INLINE_MARKUP_PATTERN = re.compile(
    r"```\w*|[*`$]|(?<!\w)_{1,2}(?=[^\W_])|(?<=[^\W_])_{1,2}(?!\w)|</?(?:b|i|em|strong|code)>"
)


def extract_answer(completion: str) -> str:
    """Return `completion` without prompt, reasoning, code and special tokens, cut to MAX_ANSWER_LENGTH."""
    text = _ANSI_ESCAPE_PATTERN.sub("", sanitize_text(completion)).replace("\r\n", "\n")
    text = _remove_reasoning(_select_assistant_turn(text))
    if len(blocks := _ANSWER_START_PATTERN.split(text)) > 1:
        answers = [_ANSWER_END_PATTERN.split(block, 1)[0] for block in blocks[1:]]
        text = "\n".join(answers) if any(map(str.strip, answers)) else blocks[0]
    text = _ANSWER_END_PATTERN.sub("\n", text)
    # Text after an end token is an artefact of batched generation.
    parts = (SPECIAL_TOKEN_PATTERN.sub(" ", part) for part in _END_TOKEN_PATTERN.split(text))
    text = _FUNCTION_DEFINITION_PATTERN.sub("", next(filter(str.strip, parts), "")[:MAX_ANSWER_LENGTH])
    if boxed_answers := _BOXED_PATTERN.findall(text):
        text = re.sub(r"\\text\w*\{([^{}]*)\}", r"\1", "\n".join(boxed_answers))
    return text


def remove_markup(text: str) -> str:
    """Return `text` without Markdown emphasis, code fences and HTML tags. List items keep a marker."""
    text = re.sub(r"(?m)^([ \t]*+)\* ", r"\1- ", text)
    text = _XML_FIELD_PATTERN.sub(r"\1: \2;", re.sub(r"<li>", "\n- ", text))
    return sanitize_text(html.unescape(_INLINE_MARKUP_PATTERN.sub("", _BLOCK_TAG_PATTERN.sub("\n", text))))


def _select_assistant_turn(text: str) -> str:
    prompt_match = _PROMPT_TURN_PATTERN.search(text)
    if prompt_match:
        leading_text = _ASSISTANT_TURN_PATTERN.split(text[: prompt_match.start()])[-1]
        if SPECIAL_TOKEN_PATTERN.sub("", leading_text).strip():
            return leading_text  # The model continued the conversation after its answer.
    turns = _ASSISTANT_TURN_PATTERN.split(text)
    return "" if prompt_match and len(turns) == 1 else turns[-1]


def _remove_reasoning(text: str) -> str:
    first_block, *blocks = _REASONING_START_PATTERN.split(_REASONING_FENCE_PATTERN.sub("", text))
    # A chat template can open the first block, so that the completion has only its closing tag.
    visible_parts = [_REASONING_END_PATTERN.split(first_block)[-1]]
    for block in blocks:
        if len(parts := _REASONING_END_PATTERN.split(block)) > 1:
            visible_parts.append(parts[-1])
        elif answer_match := _ANSWER_START_PATTERN.search(block):
            visible_parts.append(block[answer_match.start() :])
    return "".join(visible_parts)
