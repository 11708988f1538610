from baselines.method import RunConfig
from baselines.provenance import build_command
from baselines.registry import METHODS


def test_command_has_a_model_name_but_not_a_model_directory(tmp_path):
    method = METHODS["detector"]

    def format_command(model):
        options = {option.name: option.default for option in method.all_options} | {"model": model}
        return build_command(RunConfig(method, "easg-det", options), "val")

    assert format_command("owner/name").endswith("--model owner/name")
    assert format_command(str(tmp_path)).endswith("--model MODEL")
