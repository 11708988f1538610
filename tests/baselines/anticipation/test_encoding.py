import numpy as np
import pytest

from baselines.anticipation import encoding
from baselines.anticipation.encoding import MAX_CANDIDATES, WindowEncoder
from evaluation.tracks.anticipation.types import WindowSample
from tests.baselines.clip_factories import build_train_dataset, parse_actions


@pytest.fixture(scope="module")
def encoder():
    return WindowEncoder(build_train_dataset(*[("pick cup; drop cup; pick-up jar; wash jar",)] * 3).clips, 5)


def test_match_features_relate_candidates_to_steps(encoder):
    window = parse_actions("pick paint brush; wash jar, with brush; pick-up brush; pick brush")
    arrays, [candidates] = encoder.encode_windows([WindowSample("", window)])
    matches = arrays["matches"][0, candidates.index(("pick", "brush"))].astype(int).tolist()
    # The latest step first, then padding.
    assert matches[encoding.MATCH_ACTION] == [1, 0, 0, 0, 0]
    assert matches[encoding.MATCH_VERB] == [1, 0, 0, 1, 0]
    assert matches[encoding.MATCH_NOUN] == [1, 1, 0, 0, 0]
    assert matches[encoding.MATCH_SIMILAR_ACTION] == [1, 1, 0, 1, 0]
    assert matches[encoding.MATCH_SIMILAR_NOUN] == [0, 0, 0, 1, 0]
    assert matches[encoding.MATCH_INDIRECT_OBJECT] == [0, 0, 1, 0, 0]


def test_padding_does_not_affect_probabilities(encoder, torch):
    from baselines.anticipation.network import CopyOrCompose
    from baselines.anticipation.tensors import concatenate_batches

    arrays, [candidates] = encoder.encode_windows([WindowSample("", parse_actions("pick cup; wash cup"))])
    assert len(candidates) < MAX_CANDIDATES
    perturbed_arrays = arrays | {
        "step_features": np.where(arrays["step_mask"][..., None], arrays["step_features"], np.float32(3))
    }
    batch = concatenate_batches([arrays, perturbed_arrays])
    torch.manual_seed(0)
    probabilities, perturbed_probabilities = CopyOrCompose(encoder, batch).eval()(batch).detach().exp()
    torch.testing.assert_close(probabilities, perturbed_probabilities)
    assert float(probabilities[: len(candidates)].sum()) == pytest.approx(1)
