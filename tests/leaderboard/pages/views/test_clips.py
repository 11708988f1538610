from types import SimpleNamespace

import pytest
from django.core.files.base import ContentFile
from msgspec.structs import replace

from baselines.summarization.influence import count_objects, rank_influential_objects
from baselines.summarization.story import select_story_actions
from evaluation.datasets.ego4d_easg.spec import EGO4D_EASG
from evaluation.vocabulary import normalize_label
from leaderboard.boards.models import Frame
from leaderboard.core.files import store_file
from leaderboard.pages.views import clips as clip_views


@pytest.fixture
def clip(site, sample_dataset):
    return next(clip for clip in sample_dataset.clips if clip.summaries and len(clip.actions) > 10)


def test_clips_are_filtered_by_uid_action_and_split(clip, sample_dataset, fetch_page):
    def search_clip_urls(query):
        return [link for link in fetch_page(f"/dataset/clips/?{query}").link_urls if link.count("/") == 4]

    assert search_clip_urls(f"q={clip.uid.upper()}") == [f"/dataset/clips/{clip.uid}/"]
    assert search_clip_urls(f"q={clip.actions[3].verb}+{clip.actions[3].noun}")
    assert {link.split("/")[3] for link in search_clip_urls("split=sample")} <= {
        sample_clip.uid for sample_clip in sample_dataset.select_split("sample").clips
    }
    assert "No clip matches" in fetch_page("/dataset/clips/?q=zebra").main_text


def test_clip_lists_influential_and_frequent_objects(clip, fetch_page):
    page = fetch_page(f"/dataset/clips/{clip.uid}/")
    shares, counts = rank_influential_objects(clip.actions)[:5], count_objects(clip.actions).most_common(5)
    assert [link.contents[1] for link in page.select("#influential-objects a")] == [
        name for name, _ in shares
    ]
    assert page.get_texts("#frequent-objects span") == [f"{count}×" for _, count in counts]
    step_query = page.select_one("#frequent-objects a")["href"]
    assert counts[0][0] in fetch_page(f"/dataset/clips/{clip.uid}/{step_query}").get_texts(".node")


def test_step_shows_graph_boxes_and_texts(clip, fetch_page):
    action = clip.actions[4]
    page = fetch_page(f"/dataset/clips/{clip.uid}/?step=5")
    graph = next(graph for graph in clip.graphs if graph.id in page.get_texts("dd code"))
    assert graph.location.annotation_ids == action.location.annotation_ids
    assert set(page.get_texts(".node")) == {"camera wearer", *(target for _, _, target in action.triplets)}
    for figure, frame_name in zip(page.select(".frames figure"), ("pre", "pnr", "post"), strict=True):
        assert len(figure.select(".outline")) == sum(
            len(getattr(slot.boxes, frame_name)) for slot in graph.slots
        )
    assert action.narration in page.get_texts("dd")
    assert page.get_texts("blockquote") == list(clip.summaries)
    assert page.get_texts("[id^=key-] span") == [
        str(index + 1) for index in select_story_actions(clip.actions, 5)
    ]
    assert [page.select_one(link)["href"] for link in ("#earlier", "#later")] == ["?step=4", "?step=6"]
    assert fetch_page(f"/dataset/clips/{clip.uid}/?sample={graph.id}").get_texts(
        ".step h2"
    ) == page.get_texts(".step h2")


def test_stored_frame_image_is_rendered_and_served(clip, fetch_page, client):
    url, graph_id = f"/dataset/clips/{clip.uid}/", EGO4D_EASG.explorer.describe_step(clip, 0).graph_id
    assert fetch_page(url).select("image") == []
    Frame.objects.create(
        dataset_name=EGO4D_EASG.name,
        name=f"{graph_id}/pnr",
        file=store_file("frames", ContentFile(b"jpeg")).name,
    )
    [image] = fetch_page(url).select("image")
    assert client.get(image["href"]).getvalue() == b"jpeg"
    assert client.get(image["href"].replace("/pnr/", "/pre/")).status_code == 404


@pytest.mark.parametrize("step", ["0", "-1", "9999", "x"])
def test_invalid_step_is_clamped_to_first_or_last(clip, fetch_page, step):
    [title] = fetch_page(f"/dataset/clips/{clip.uid}/?step={step}").get_texts(".step h2")
    assert title.partition(".")[0] in ("1", str(len(EGO4D_EASG.explorer.list_step_titles(clip))))


@pytest.fixture
def scored_clip(site, sample_dataset):
    return max(sample_dataset.select_split("sample").clips, key=lambda clip: len(clip.actions))


@pytest.fixture
def serve_clip(monkeypatch):
    """`serve_clip(clip)` makes the clip page read `clip` instead of the imported one."""
    return lambda clip: monkeypatch.setattr(
        clip_views, "load_dataset", lambda _: SimpleNamespace(clips=[clip])
    )


def replace_verb(clip, index):
    """Return `clip` with another verb and an extra edge in the action at `index`, but not in its graph."""
    action = clip.actions[index]
    edges = [("juggle", relation, target) for _, relation, target in action.triplets[1:]]
    triplets = (("camera wearer", "verb", "juggle"), *edges, ("juggle", "under", "zebra"))
    actions = list(clip.actions)
    actions[index] = replace(action, verb="juggle", triplets=triplets)
    return replace(clip, actions=tuple(actions))


def test_disagreeing_files_are_both_shown_with_their_boards(scored_clip, serve_clip, fetch_page):
    index = len(scored_clip.actions) - 1
    action, url = scored_clip.actions[index], f"/dataset/clips/{scored_clip.uid}/"
    assert not fetch_page(f"{url}?step={index + 1}").select(".variant")
    serve_clip(replace_verb(scored_clip, index))

    graph_id = EGO4D_EASG.explorer.describe_step(scored_clip, index).graph_id
    page = fetch_page(f"{url}?sample={graph_id}")
    assert page.get_texts(".variant .node.verb") == [action.verb, "juggle"]
    assert page.get_texts(".edge.flagged") == ["under"]
    graph_boards, action_boards = (
        {link.text for link in panel.select("a")} for panel in page.select(".variant")
    )
    assert graph_boards >= {"edge-cls/sample", "sg-cls/sample", "easg-cls/sample"}
    assert action_boards == {"anticipation-t5/sample", "anticipation-t20/sample"}
    assert not graph_boards & action_boards
    assert page.get_texts(".step h2") == [f"{index + 1}. {action.verb} {action.noun}"]
    assert page.get_texts(".variant[aria-current] .node.verb") == [action.verb]

    page = fetch_page(f"{url}?sample={scored_clip.uid}_{index:03d}")
    assert page.get_texts(".variant[aria-current] .node.verb") == ["juggle"]


def test_action_before_the_first_anticipation_target_names_no_board(scored_clip, serve_clip, fetch_page):
    serve_clip(replace_verb(scored_clip, 0))
    assert "No board scores it" in fetch_page(f"/dataset/clips/{scored_clip.uid}/").get_texts(".variant")[1]


@pytest.mark.parametrize("action_count", [0, 3])
def test_link_opens_a_graph_that_has_no_action(scored_clip, serve_clip, fetch_page, action_count):
    serve_clip(replace(scored_clip, actions=scored_clip.actions[:action_count]))
    graph = scored_clip.graphs[-1]
    page = fetch_page(f"/dataset/clips/{scored_clip.uid}/?sample={graph.id}")
    assert graph.id in page.get_texts("dd code")
    assert page.get_texts(".node.verb") == [normalize_label(graph.verb)]
    assert "only in the generation file" in page.main_text


def test_search_links_to_the_step_of_a_sample_id(clip, fetch_page):
    for sample_id in (clip.graphs[5].id, f"{clip.uid}_000"):
        links = fetch_page(f"/dataset/clips/?q={sample_id.upper()}").select(".rows a")
        assert [link["href"] for link in links] == [f"/dataset/clips/{clip.uid}/?sample={sample_id}"]


def test_every_real_val_graph_has_a_step_and_disagreements_are_counted(real_dataset):
    explorer, variant_pairs = EGO4D_EASG.explorer, []
    for clip in real_dataset.select_split("val").clips:
        steps = [explorer.describe_step(clip, index) for index in range(len(explorer.list_step_titles(clip)))]
        assert {step.graph_id for step in steps} == {graph.id for graph in clip.graphs}
        variant_pairs += [step.variants for step in steps if step.variants]
    assert len(variant_pairs) == 436
    assert sum(first.triplets[0] != second.triplets[0] for first, second in variant_pairs) == 157
