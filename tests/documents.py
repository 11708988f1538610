"""The pages under docs/, for the tests that run their examples."""

import re
import shlex
from pathlib import Path

DOCS_DIRECTORY = Path(__file__).parents[1] / "docs"


def read_doc_page(name):
    return (DOCS_DIRECTORY / name).read_text("utf-8")


def extract_code_blocks(name, language):
    blocks = re.findall(rf"```{language}\n(.*?)```", read_doc_page(name), re.DOTALL)
    assert blocks
    return blocks


def extract_shell_commands(name):
    return [shlex.split(line)[1:] for block in extract_code_blocks(name, "sh") for line in block.splitlines()]
