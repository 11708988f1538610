"""The frame of every LaTeX table: caption, rules and scaling."""

from collections.abc import Iterable

from .escaping import LATEX_PREAMBLE, escape_latex


def render_latex_table(caption: str, column_alignments: str, lines: Iterable[str]) -> str:
    """Return a `table*` with the plain text `caption` and the LaTeX `lines`, scaled down if it is too wide.

    `column_alignments` is the argument of `tabular`. The table compiles without any package.
    """
    return "\n".join(
        [
            r"% With \usepackage{graphicx}, a wide table is scaled to the line width.",
            r"\providecommand{\resizebox}[3]{#3}",
            LATEX_PREAMBLE,
            r"\ifdefined\cmidrule\else\def\cmidrule(#1)#2{\cline{#2}}\fi",
            r"\begin{table*}\centering\small",
            rf"\caption{{{escape_latex(caption)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{column_alignments}}}",
            r"\toprule",
            *lines,
            r"\bottomrule",
            r"\end{tabular}}",
            "\\end{table*}\n",
        ]
    )


def join_latex_cells(cells: Iterable[str]) -> str:
    """Return the LaTeX `cells` as one row."""
    return " & ".join(cells) + r" \\"
