import pytest

from baselines.registry import METHODS
from baselines.runner import build_run_config
from baselines.summarization import story_template, template
from baselines.summarization.surface_realization import add_indefinite_article
from evaluation.inflection import inflect_past_tense, pluralize_noun, singularize_noun
from evaluation.tracks.summarization.types import ClipSample
from tests.baselines.clip_factories import parse_actions


@pytest.mark.parametrize(
    "forms",
    [
        "pick up/picked up",
        "put down/put down",
        "drop/dropped",
        "carry/carried",
        "play/played",
        "tie/tied",
        "mix/mixed",
        "open/opened",
        "unplug/unplugged",
        "take out/took out",
        "sew/sewed",
        "squeeze/squeezed",
    ],
)
def test_past_tense_inflection(forms):
    verb, past = forms.split("/")
    assert inflect_past_tense(verb) == past


@pytest.mark.parametrize(
    "forms", ["cup/cups", "paint brush/paint brushes", "box/boxes", "glass/glasses", "hose/hoses", "key/keys"]
)
def test_singular_and_plural_inflection(forms):
    singular, plural = forms.split("/")
    assert (
        pluralize_noun(singular),
        pluralize_noun(plural),
        singularize_noun(plural),
        singularize_noun(singular),
    ) == (
        plural,
        plural,
        singular,
        singular,
    )


def test_irregular_plurals_and_articles():
    assert [pluralize_noun(noun) for noun in ("knife", "shelf", "battery")] == [
        "knives",
        "shelves",
        "batteries",
    ]
    assert [add_indefinite_article(noun) for noun in ("cup", "onion", "pliers")] == [
        "a cup",
        "an onion",
        "pliers",
    ]


def test_template_prefers_specific_verbs_and_omits_hands():
    clip = parse_actions(
        "pick onion; pick onion; pick onion; peel onion, with left hand; "
        "cut onion, with right hand, with knife; cut onion, with knife; open window"
    )
    assert template.fit(None, None)(ClipSample("", clip)) == (
        "Camera wearer was in a room, peeled the onion and cut the onion with a knife."
    )


def test_instance_suffix_is_omitted():
    clip = parse_actions("stack plate, on plate:1; wipe cup, on tray:1")
    assert template.render_template(clip, [0, 1]).endswith("stacked the plate and wiped the cup on the tray.")


@pytest.mark.parametrize(
    ("selection", "expected_clause"), [("story", "kneaded the dough"), ("uniform", "opened the tap")]
)
def test_template_uses_requested_selection(selection, expected_clause):
    run = build_run_config(METHODS["story"], "summarization", "val", {"selection": selection, "actions": 1})
    clip = ClipSample("", parse_actions("knead dough; knead dough; open tap; take cup; drop cup"))
    assert story_template.fit(None, run)(clip) == f"Camera wearer was in a room and {expected_clause}."
