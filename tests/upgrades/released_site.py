"""Reads the fixtures that `build_fixtures.py` saved for one release."""

import json
import lzma
import tarfile
import zipfile
from functools import cached_property
from pathlib import Path


class ReleasedSite:
    def __init__(self, directory):
        self.directory = directory
        self.backup_path = directory / "backup.zip"

    def read_fixture(self, name):
        return lzma.decompress((self.directory / f"{name}.xz").read_bytes())

    @cached_property
    def expected(self):
        return json.loads(self.read_fixture("expected.json"))

    def get_row_counts(self):
        """Return the backup's row counts, by the release's model labels."""
        with zipfile.ZipFile(self.backup_path) as archive:
            return {
                Path(name).stem: len(archive.read(name).splitlines()) - 1
                for name in archive.namelist()
                if name.startswith("tables/")
            }

    def extract_home(self, site):
        """Give `site` the release's home directory, with the stored files from the backup."""
        with tarfile.open(self.directory / "home.tar.xz") as archive:
            archive.extractall(site.directory, filter="tar")
        with zipfile.ZipFile(self.backup_path) as archive:
            stored_names = [name for name in archive.namelist() if name.startswith("files/")]
            archive.extractall(site.home_directory, stored_names)

    def load_postgres_dump(self, site, postgres):
        """Give `site` the release's PostgreSQL database, stored files and secret key."""
        self.extract_home(site)
        (site.home_directory / "site.sqlite3").unlink()
        with postgres.psycopg.connect(postgres.url) as connection:
            connection.execute(self.read_fixture("postgres.sql"))


RELEASED_SITES = {
    directory.name: ReleasedSite(directory)
    for directory in sorted(Path(__file__).with_name("fixtures").glob("v*"))
}
