import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor
from random import Random

import psutil
import pytest

from evaluation.tracks.summarization import java, tokenizer
from evaluation.tracks.summarization.tokenizer import TOKENIZER_PROGRAM, tokenize_texts


def test_tokens_are_lower_case_without_punctuation():
    assert tokenize_texts(["C didn't cut (the) onion.", "", "..."]) == [
        "c did n't cut -lrb- the -rrb- onion",
        "",
        "",
    ]


def test_tokenization_is_independent_of_the_next_text():
    """Without a separator line, the jar keeps this full stop only before a lower-case line."""
    text = "He took plan B."
    assert (
        tokenize_texts([text, "The end"])[0]
        == tokenize_texts([text, "the end"])[0]
        == tokenize_texts([text])[0]
    )


@pytest.mark.parametrize("quote", "\"'")
def test_unclosed_markup_does_not_affect_later_texts(quote):
    texts = [f"<a href={quote}cut", "the onion", f"{quote}> again", f"<b id={quote}"]
    assert tokenize_texts(texts) == [tokenize_texts([text])[0] for text in texts]


def test_tokenization_of_symbols_is_order_independent():
    rng = Random(0)
    fragments = [
        *"<>\"'=/!?-&;:.,@#()[]{}|\\_*$`… \xa0\xad“’½é5aB",
        "<a ",
        "<!--",
        "x=",
        "http://",
        "www.",
        "No.",
        "U.S.",
    ]
    texts = ["".join(rng.choices(fragments, k=rng.randint(1, 12))) for _ in range(3000)]
    assert tokenize_texts(texts) == tokenize_texts(texts[::-1])[::-1]


def test_request_larger_than_the_pipe_buffer_completes():
    assert tokenize_texts(["Cut the onion. " * 60] * 500) == [" ".join(["cut the onion"] * 60)] * 500


def test_killed_idle_process_is_restarted():
    killed_pid = TOKENIZER_PROGRAM.start()
    psutil.Process(killed_pid).kill()
    assert tokenize_texts(["Cut it."]) == ["cut it"]
    assert TOKENIZER_PROGRAM.start() != killed_pid


def test_unresponsive_process_is_killed_and_restarted(monkeypatch):
    suspended_process = psutil.Process(TOKENIZER_PROGRAM.start())
    suspended_process.suspend()
    with monkeypatch.context() as patch:
        patch.setattr(java, "RESPONSE_TIMEOUT_SECONDS", 0.2)
        with pytest.raises(java.JavaError, match="did not respond within"):
            tokenize_texts(["A request that fills the pipe. " * 10_000])
    assert not suspended_process.is_running()
    assert tokenize_texts(["Cut it."]) == ["cut it"]


def test_interrupted_request_leaves_no_stale_output():
    def read_and_interrupt(responses):
        next(responses)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        TOKENIZER_PROGRAM.send_request(["stale", *tokenizer.FLUSH_PADDING_LINES], read_and_interrupt)
    assert TOKENIZER_PROGRAM.send_request(["fresh", *tokenizer.FLUSH_PADDING_LINES], next) == "fresh"


def test_startup_error_includes_stderr():
    program = java.JavaProgram("The missing program", lambda: ["no.such.Program"])
    with pytest.raises(java.JavaError, match=r"(?s)The missing program stopped.*no\.such\.Program"):
        program.send_request(["line"], next)


def test_concurrent_threads_receive_their_responses():
    texts = [[f"thread {number}"] * 50 for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tokenize_texts, texts)) == texts


def _tokenize_in_child():
    return tokenize_texts(["Child."]), TOKENIZER_PROGRAM.start()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_child_does_not_share_or_stop_the_parent_process():
    parent_pid = TOKENIZER_PROGRAM.start()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        tokens, child_pid = pool.apply(_tokenize_in_child)
    assert tokens == ["child"]
    assert child_pid != parent_pid
    assert tokenize_texts(["Parent."]) == ["parent"]
    assert TOKENIZER_PROGRAM.start() == parent_pid
