"""Factories for the actions and clips of small test cases."""

from evaluation.datasets.ego4d_easg.annotations import Action, Clip, Dataset, Location
from evaluation.vocabulary import Vocabulary


def parse_action(text, frame=None):
    """Return the action of `text`, such as `cut onion, with knife`, located at `frame`.

    The words of a phrasal verb are joined by a hyphen.
    """
    verb_and_noun, *complements = text.split(", ")
    verb, noun = verb_and_noun.split(" ", 1)
    verb = verb.replace("-", " ")
    triplets = [("camera wearer", "verb", verb), (verb, "direct object", noun)]
    triplets += [(verb, *complement.split(" ", 1)) for complement in complements]
    location = None if frame is None else Location("clip", "video", frame, frame + 10, frame + 20, ())
    return Action(verb, noun, tuple(triplets), location=location)


def parse_actions(text):
    """Return the actions of `text`, which are separated by semicolons."""
    return tuple(map(parse_action, text.split("; ")))


def build_train_dataset(*clip_specs):
    """Return a dataset with one train video per (actions, *summaries) in `clip_specs`."""
    train_clips = (
        Clip(f"clip{index}", f"video{index}", "train", (), parse_actions(text), tuple(summaries))
        for index, (text, *summaries) in enumerate(clip_specs)
    )
    return Dataset(Vocabulary((), (), ()), tuple(train_clips))
