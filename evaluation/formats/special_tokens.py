"""The special tokens of common tokenizers and the reasoning and answer tags of common models."""

import re

REASONING_TAG_NAMES = (
    r"(?:\w{1,10}:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|scratch_?pad|analysis|rationale"
    r"|explanation|inner_monologue|chain_of_thought|cot)"
)
ANSWER_TAG_NAMES = r"(?:final[_ -]?answer|answer|final|solution|output|response|result|summary)"
"""Both are regular expression alternations."""

SPECIAL_TOKEN_PATTERN = re.compile(
    r"<[|｜][^<>|｜\n]{1,40}[|｜]>"  # ChatML, Llama 3, Phi, DeepSeek
    r"|<\|(?:turn|channel)>|<(?:turn|channel)\|>"
    r"|</?(?:s|pad|unk|bos|eos|eot|sep|cls|mask|(?:start|end)_of_(?:turn|utterance|text)|extra_id_\d+"
    r"|unused\d+|image|video)>"
    r"|<</?SYS>>|(?-i:\[(?:/?INST|CLS|SEP|PAD|UNK|MASK|EOS|BOS)\])",
    re.I,
)
_TAG_PATTERN = re.compile(
    rf"</?(?:{REASONING_TAG_NAMES}|{ANSWER_TAG_NAMES})>|\[/?(?:think|thinking|thought)\]|◁/?think▷", re.I
)


def find_special_token(text: str) -> str | None:
    """Return a special token, reasoning tag or answer tag that occurs in `text`, or None."""
    if "<" not in text and "[" not in text and "◁" not in text:
        return None
    match = SPECIAL_TOKEN_PATTERN.search(text) or _TAG_PATTERN.search(text)
    return match[0] if match else None
