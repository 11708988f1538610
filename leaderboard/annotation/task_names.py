"""The values of `Task.kind` in the annotation pipeline. They are stored, so they must not change."""

MARK = "mark"
ANNOTATE = "annotate"
REFERENCE = "reference"
VALIDATE = "validate"
LINK = "link"

PIPELINE_ORDER = (MARK, ANNOTATE, REFERENCE, VALIDATE, LINK)
