"""Finds the sections and list items of a text."""

import re
from dataclasses import dataclass, field

_LABEL_ALTERNATION = "graph|action|prediction|guess|step|option|rank|top|choice|candidate"
_NUMBER_MARKER = (
    rf"(?:(?:next )?(?:{_LABEL_ALTERNATION})[ -]*+#?\d++ ?(?:[:.)]|[-–—] |$)"
    r"|[(\[#]?\d{1,3}(?:[.:](?!\d)|[)\]]|(?:st|nd|rd|th)\b[:.]?| [-–—] |\ufe0f?\u20e3| (?=[a-z]))"
    r"|\(?[a-e][.)] |[①-⑩])"
)
_ITEM_PATTERN = re.compile(
    rf"(?P<indent>[ \t]*+)[#>]*+ ?(?:(?P<number>(?:[-•] )?{_NUMBER_MARKER})|[-–—+] |[•·‣▪◦●→]|-(?=[a-z]))"
    r"(?P<text>.*)"
)
_INLINE_MARKER_PATTERN = re.compile(
    rf"(?<=[^\s#>•-])(?<!next)[ \t]++(?=(?:{_LABEL_ALTERNATION}) ?#?\d++ ?[:.)]|\(?\d[.)] [a-z]|• )"
)
_FINAL_ANSWER_PATTERN = re.compile(
    r"\bfinal (?:answer|prediction|guess|list|ranking)(?:e?s)?(?: is| are)? ?(?::|$)|^[# ]*+answer ?(?::|$)",
    re.M,
)
_EXPLANATION_PATTERN = re.compile(
    r"[-#>\s]*+(?:(?:my|the|brief|short|here is my|here's my|step.by.step) )?"
    r"(?:why|reason(?:ing|s)?|explanations?|rationale|analysis|justification|thoughts?|thinking|notes?"
    r"|observations?|evidence|context)\b(?:[^:.]{0,40}:|[^:.]{0,25}$)"
)
_CONTEXT_PATTERN = re.compile(
    r"\b(?:observed|previous|past|recent|history|so far|already|last|input|unlikely|ruled out)\b"
)
_ANSWER_PATTERN = re.compile(r"\b(?:next|predict\w*|guess\w*|answer|likel\w+|anticipat\w+|future)\b")
_ALTERNATIVE_PATTERN = re.compile(r"\b(?:other|alternativ\w+|also|less likely|runners?.up|otherwise)\b")


@dataclass
class ListItem:
    text: str
    children: list[str] = field(default_factory=list)
    """The nested items and continuation lines."""


@dataclass
class Section:
    items: list[ListItem] = field(default_factory=list)
    prose_lines: list[str] = field(default_factory=list)


def select_answer_texts(text: str) -> list[str]:
    """Return the parts of the lower-case `text` that may be its answer, most specific first.

    Explanations and restated observations are omitted from all of them.
    """
    lines = _remove_context_lines(text.splitlines())
    text = "\n".join(lines)
    candidates = [text]
    for index, line in enumerate(lines):
        if _is_heading(line) and _ANSWER_PATTERN.search(line):
            if not _ALTERNATIVE_PATTERN.search(line):
                candidates.insert(0, "\n".join(lines[index + 1 :]))
            break
    if len(parts := _FINAL_ANSWER_PATTERN.split(text)) > 1:
        candidates.insert(0, parts[-1])
    return candidates


def split_sections(text: str) -> list[Section]:
    """Return the list items and prose of the lower-case `text`. Alternatives are a separate section."""
    sections = [Section()]
    top_level: tuple[bool, int] | None = None  # Whether the list is numbered, and its indentation.
    is_item_open = False
    for line in _INLINE_MARKER_PATTERN.sub("\n", text).splitlines():
        section = sections[-1]
        if match := _ITEM_PATTERN.fullmatch(line):
            level = (bool(match["number"]), len(match["indent"]))
            if top_level and (level[1] > top_level[1] + 1 or (top_level[0] and not level[0])):
                section.items[-1].children.append(match["text"])
            else:
                section.items.append(ListItem(match["text"]))
                top_level = level
            is_item_open = True
        elif _is_heading(line) and _ALTERNATIVE_PATTERN.search(line):
            section.prose_lines.append(line)
            sections.append(Section())
            top_level, is_item_open = None, False
        elif is_item_open and line.strip():
            section.items[-1].children.append(line)
        else:
            section.prose_lines.append(line)
            is_item_open = is_item_open and not section.items[-1].text.strip()
    return sections


def _is_heading(line: str) -> bool:
    line = line.strip()
    return (line.startswith("#") or line.endswith(":")) and not _ITEM_PATTERN.fullmatch(line)


def _is_context_label(line: str) -> bool:
    if _EXPLANATION_PATTERN.match(line):
        return True
    label, colon, _ = line.partition(":")
    return bool(
        (colon or line.startswith("#"))
        and _CONTEXT_PATTERN.search(label)
        and not _ANSWER_PATTERN.search(label)
        and not re.match(r"\W*+(?:based|given|from|considering|looking)\b", label)
        and not _ITEM_PATTERN.fullmatch(line)
    )


def _remove_context_lines(lines: list[str]) -> list[str]:
    """A context section ends at a line that introduces the answer, or at a blank line before prose."""
    retained_lines = []
    is_context = has_content = is_after_blank = is_list = False
    for line in lines:
        if not line.strip():
            is_after_blank = has_content
            retained_lines.append(line)
            continue
        is_item = bool(_ITEM_PATTERN.fullmatch(line))
        if _is_context_label(line):
            if not is_item and not line.partition(":")[2].strip():
                is_context, has_content, is_after_blank = True, False, False
            continue
        introduces_answer = not is_item and ":" in line and _ANSWER_PATTERN.search(line.partition(":")[0])
        continues_list = is_list and is_item and not re.match(r"\W*1\b", line)
        if _is_heading(line) or introduces_answer or (is_after_blank and not continues_list):
            is_context = False
        has_content, is_after_blank, is_list = True, False, is_item
        if not is_context:
            retained_lines.append(line)
    return retained_lines
