from click.testing import CliRunner

from easg.cli import cli


def invoke_cli(*arguments, expected_exit_code=0):
    result = CliRunner().invoke(cli, list(map(str, arguments)))
    assert result.exit_code == expected_exit_code, result.output
    return result
