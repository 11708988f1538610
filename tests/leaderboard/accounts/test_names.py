import pytest

from leaderboard.accounts.names import clean_team_name, compute_name_key
from leaderboard.core.exceptions import ServiceError


@pytest.mark.parametrize(
    "name",
    [
        *("<script>", "=1+1", "a|b", "50%_&", "张伟", "πVision", "Anonymous Llamas", "Preference"),
        *("Лаборатор", "北京大学视觉实验室", "می\u200cرویم", "x" * 80),
    ],
)
def test_valid_names_are_unchanged(name):
    assert clean_team_name(name) == name


def test_whitespace_and_accents_are_normalised():
    assert clean_team_name("  Cafe\u0301 \u00a0 Lab\n") == "Café Lab"


@pytest.mark.parametrize(
    "name", ["graph lab", "GRAPHLAB", "Graph\u00a0Lab", "Ｇraph Lab", "Graph\u200d Lab\u3164"]
)
def test_names_differing_by_case_spacing_or_width_share_a_key(name):
    assert compute_name_key(name) == compute_name_key("Graph Lab") != compute_name_key("Graph Lab 2")


@pytest.mark.parametrize(
    "name",
    ["reference", "Reference  Team", "[Anonymous]", "Anonymous 2", "Аnоnуmоus", "Référence", "private-entry"],
)
def test_names_confusable_with_reserved_names_are_rejected(name):
    with pytest.raises(ServiceError, match="the site itself uses"):
        clean_team_name(name)


@pytest.mark.parametrize("character", ["\n", "\t", "\0", "\x1b", "\u2028", "\ud800"])
def test_control_character_becomes_a_space(character):
    assert clean_team_name(f"a{character}b") == "a b"


@pytest.mark.parametrize("character", ["\u202e", "\u2066", "\u200b", "\ufeff", "\u00ad"])
def test_format_character_is_removed(character):
    assert clean_team_name(f"{character}a{character}b") == "ab"


@pytest.mark.parametrize(
    ("name", "expected_message"), [(" ", "empty"), ("\u3164\u2800", "empty"), ("x" * 81, "at most 80")]
)
def test_blank_and_overlong_names_are_rejected(name, expected_message):
    with pytest.raises(ServiceError, match=expected_message):
        clean_team_name(name)
