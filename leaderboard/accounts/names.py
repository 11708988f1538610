"""Normalises and validates team, token and method names. Any script or punctuation is allowed."""

import hashlib
import unicodedata

from leaderboard.core.exceptions import ServiceError

MAX_NAME_LENGTH = 80
REFERENCE_TEAM_NAME = "Reference"
CLOSED_TEAM_NAME = "Closed team"
RESERVED_TEAM_NAMES = (
    REFERENCE_TEAM_NAME,
    "Reference team",
    "Reference entry",
    "Anonymous",
    "Anonymous team",
    "Private entry",
    "Organisers",
    "Organizers",
    CLOSED_TEAM_NAME,
)

# Persian, the Indic scripts and emoji need these two format characters.
_JOINER_CHARACTERS = "\u200c\u200d"
# Unicode categorises these as letters, marks or symbols, but they have no visible glyph.
_INVISIBLE_CHARACTERS = {
    *_JOINER_CHARACTERS,
    *"\u034f\u115f\u1160\u17b4\u17b5\u180b\u180c\u180d\u180f\u2800",
    *map(chr, range(0xFE00, 0xFE10)),
    *map(chr, range(0xE0100, 0xE01F0)),
}


def normalize_line(text: str) -> str:
    """Return `text` in NFC without line breaks, control characters or format characters (bidi overrides)."""
    return unicodedata.normalize("NFC", " ".join("".join(map(_sanitize_character, text)).split()))


def clean_line(text: str, field_label: str, max_length: int = MAX_NAME_LENGTH) -> str:
    """Return the normalised `text`.

    Raises ServiceError, naming `field_label`, if it is empty or longer than `max_length`.
    """
    line = normalize_line(text)
    if not _casefold_name(line):
        raise ServiceError(f"{field_label} cannot be empty.")
    if len(line) > max_length:
        raise ServiceError(f"{field_label} can have at most {max_length} characters; this has {len(line)}.")
    return line


def clean_team_name(text: str) -> str:
    """Return the normalised `text`. Raises ServiceError if it is invalid or resembles a reserved name."""
    name = clean_line(text, "A team's name")
    for reserved_name in RESERVED_TEAM_NAMES:
        if _is_confusable_with(name, reserved_name):
            raise ServiceError(
                f"That name reads as “{reserved_name}”, which the site itself uses. Choose another."
            )
    return name


def compute_name_key(name: str) -> str:
    """Return a key that is equal for every `name` that differs only by case, spacing or width.

    It is a hash because case folding can lengthen a name.
    """
    return hashlib.sha256(_casefold_name(name).encode()).hexdigest()


def _sanitize_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" and character not in _JOINER_CHARACTERS:
        return ""
    return " " if category in ("Cc", "Cs") else character


def _casefold_name(name: str) -> str:
    casefolded_name = unicodedata.normalize("NFKC", name).casefold()
    return "".join(
        character
        for character in casefolded_name
        if not character.isspace() and character not in _INVISIBLE_CHARACTERS
    )


def _extract_letters(name: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", _casefold_name(name))))


def _is_confusable_with(name: str, reserved_name: str) -> bool:
    """Compare letters only, ignoring accents. A non-ASCII letter in `name` counts as a homoglyph."""
    letters, reserved_letters = _extract_letters(name), _extract_letters(reserved_name)
    if len(letters) != len(reserved_letters):
        return False
    ascii_pairs = [
        (letter, reserved_letter)
        for letter, reserved_letter in zip(letters, reserved_letters, strict=True)
        if letter.isascii()
    ]
    return 3 * len(ascii_pairs) >= len(reserved_letters) and all(
        letter == reserved_letter for letter, reserved_letter in ascii_pairs
    )
