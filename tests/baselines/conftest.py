import pytest


@pytest.fixture(scope="session")
def torch():
    module = pytest.importorskip("torch", reason="needs the baselines extra")
    # Small models do not benefit from threads, and parallel test workers would contend for the cores.
    module.set_num_threads(1)
    return module


@pytest.fixture(scope="session")
def source_features_directory(torch, sample_source, tmp_path_factory):
    """Synthetic features of the sample, in the authors' three file formats."""
    from baselines.generation.synthetic_features import write_synthetic_features

    directory = tmp_path_factory.mktemp("features")
    write_synthetic_features(sample_source, directory)
    return directory


@pytest.fixture(scope="session")
def features(source_features_directory, sample_source):
    """The aligned synthetic features, named after the option `features`."""
    from baselines.generation.alignment import align_features

    return align_features(source_features_directory, lambda: sample_source)


@pytest.fixture
def chat_server(start_http_server, monkeypatch, tmp_path):
    """A loopback chat server, set in OPENAI_BASE_URL, with an empty response cache."""
    from tests.baselines.language.chat_server import start_chat_server

    pytest.importorskip("openai", reason="needs the baselines extra")
    server = start_chat_server(start_http_server)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr("baselines.language.requests.get_cache_directory", lambda: tmp_path)
    return server


@pytest.fixture
def model(chat_server):
    return "echo-model"
