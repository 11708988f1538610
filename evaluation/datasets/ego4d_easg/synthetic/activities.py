"""The activity templates of the synthetic dataset.

A step has the form `verb object, relation object, ...`. `{}` is the routine's item, and a step that starts
with `+` repeats.
"""

from typing import NamedTuple


class Routine(NamedTuple):
    summary_template: str
    """The routine's clause in a summary."""
    item_labels: tuple[str, ...]
    steps_template: str


class Activity(NamedTuple):
    location: str
    routines: tuple[Routine, ...]


ACTIVITIES = (
    Activity(
        "a kitchen",
        (
            Routine(
                "sliced a {} with a knife",
                ("leek", "carrot", "pepper", "radish"),
                "pick-up {}, from basket; +rinse {}, under tap; put-down {}, on chopping board; "
                "pick-up knife, from drawer; +slice {}, with knife, on chopping board; drop {}, into bowl",
            ),
            Routine(
                "cooked {} in a pan",
                ("rice", "soup", "porridge"),
                "put-down pan, on stove; pour {}, into pan, from jar; turn knob; pick-up spoon, from table; "
                "+stir {}, with spoon, in pan; put-down spoon, on table",
            ),
            Routine(
                "washed a {} at the sink",
                ("plate", "mug", "bowl"),
                "open tap; pick-up {}, from sink; +scrub {}, with sponge; +rinse {}, under tap; "
                "put-down {}, onto rack; close tap",
            ),
        ),
    ),
    Activity(
        "a workshop",
        (
            Routine(
                "measured and sawed a {}",
                ("plank", "batten", "dowel"),
                "put-down {}, on workbench; measure {}, with ruler; +mark {}, with pencil; "
                "pick-up saw, from rack; +cut {}, with saw, on workbench; put-down saw, on workbench",
            ),
            Routine(
                "fixed a {} with screws",
                ("hinge", "bracket", "shelf"),
                "pick-up drill, from workbench; +bore hole, with drill, through {}; take screw, from box; "
                "+tighten screw, with screwdriver; attach {}, to frame",
            ),
            Routine(
                "sanded and painted a {}",
                ("stool", "frame", "birdhouse"),
                "+sand {}, with sandpaper; wipe {}, with rag; open tin; dip brush, into tin; "
                "+paint {}, with brush; put-down brush, on table",
            ),
        ),
    ),
    Activity(
        "a garden",
        (
            Routine(
                "planted a {} in a pot",
                ("fern", "tulip", "seedling"),
                "pick-up trowel, from ground; +scoop soil, with trowel, from sack; pour soil, into pot; "
                "put-down {}, inside pot; +press soil, around {}; water {}, with watering can",
            ),
            Routine(
                "trimmed a {} with shears",
                ("hedge", "vine", "rose"),
                "pull {}, towards fence; +cut {}, with shears; pick-up twig, from ground; "
                "drop twig, into bucket; tie string, around {}",
            ),
        ),
    ),
    Activity(
        "a garage",
        (
            Routine(
                "replaced the {} of a bicycle",
                ("wheel", "pedal", "saddle"),
                "take spanner, from box; +loosen nut, with spanner; remove {}, from bicycle; "
                "put-down {}, on ground; attach {}, to bicycle; +tighten nut, with spanner",
            ),
            Routine(
                "cleaned and oiled a {}",
                ("chain", "axle"),
                "pick-up rag, from table; +wipe {}, with rag; open bottle; pour oil, onto {}, from bottle; "
                "+turn pedal; close bottle",
            ),
        ),
    ),
    Activity(
        "a laundry room",
        (
            Routine(
                "ironed and folded a {}",
                ("shirt", "towel", "scarf"),
                "take {}, from basket; shake {}; put-down {}, on table; +press {}, with iron; "
                "+fold {}, on table; put-down {}, inside drawer",
            ),
            Routine(
                "mended a {} with a needle",
                ("sock", "shirt", "cushion"),
                "take needle, from tin; pull thread, through needle; +stitch {}, with needle; tie thread; "
                "cut thread, with scissors; drop needle, into tin",
            ),
        ),
    ),
)

DISTRACTOR_VERBS = ("hold", "move", "inspect", "turn")
"""Verbs outside any routine, applied to the direct object of the previous step."""

HAND_LABELS = ("left_hand", "right_hand", "both_hands")
