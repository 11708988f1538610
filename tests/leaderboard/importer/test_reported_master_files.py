"""Master files that were once misread or rejected, through `import_hidden`."""

import pytest
from django.core.management import CommandError

from tests.evaluation.formats.reported_files import FIXTURE_DIRECTORY

OPTIONS = ("--split=boxes", "--track=sg-cls", "--dry-run")


def test_boxes_in_fractions_are_refused(site, run_management_command):
    with pytest.raises(CommandError, match="fractions"):
        run_management_command("import_hidden", FIXTURE_DIRECTORY / "10-master-fraction-boxes.json", *OPTIONS)


@pytest.mark.parametrize("name", ["26-master.json.gz", "26-master-cp1252.json"])
def test_compressed_or_windows_1252_file_is_read(name, site, run_management_command):
    output = run_management_command("import_hidden", FIXTURE_DIRECTORY / name, *OPTIONS)
    assert "20 samples in 20 clips" in output
