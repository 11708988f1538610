"""Keeps users' text as text in LaTeX, Markdown and spreadsheets."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

LATEX_PREAMBLE = r"""% Looks best with \usepackage{booktabs}.
\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}\providecommand{\bottomrule}{\hline}
% A character that the document cannot set is shown by its number.
\providecommand{\easgchar}[2]{\ifdefined\Umathchar\iffontchar\font"#1 #2\else[U+#1]\fi\else
  \ifcsname u8:\detokenize{#2}\endcsname{\fontencoding{T1}\selectfont#2}\else[U+#1]\fi\fi}"""
LATEX_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "-": "-{}",
} | {character: f"\\{character}" for character in "&%$#_{}"}


def escape_latex(text: str) -> str:
    """Return `text` as LaTeX source. The document needs LATEX_PREAMBLE."""
    return "".join(
        LATEX_ESCAPES.get(character, character)
        if character.isascii()
        else rf"\easgchar{{{ord(character):04X}}}{{{character}}}"
        for character in text
    )


def escape_markdown(text: str) -> str:
    """Return `text` with each ASCII punctuation character escaped."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def format_spreadsheet_csv(rows: Sequence[Sequence[Any]]) -> str:
    """Return `rows` as CSV with a UTF-8 byte order mark for Excel, escaping cells that parse as formulas."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(
        [f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+@-]", cell) else cell for cell in row]
        for row in rows
    )
    return "\ufeff" + buffer.getvalue()
