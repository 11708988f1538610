"""Builds a small site with a release's commands, forms and API, and saves it for the upgrade tests.

    python -m tests.upgrades.build_fixtures /path/to/release/.venv/bin/easg tests/upgrades/fixtures/v2

The release needs psycopg, and PostgreSQL must be installed. The data is the generated sample, truncated.
The output directory gets:

    backup.zip        the release's backup, and the only copy of the stored files
    home.tar.xz       its home directory, without the stored files
    postgres.sql.xz   a dump of the same site, restored into PostgreSQL by the release
    master.json.xz    the hidden split's source
    expected.json.xz  the tokens, and the release's responses and command outputs
"""

import argparse
import json
import lzma
import os
import pickle
import re
import subprocess
import tarfile
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.live import services
from tests.live.processes import wait_until
from tests.live.sites import Site
from tests.upgrades.site_client import (
    HIDDEN_TRACKS,
    PASSWORD,
    BrowserSession,
    import_hidden_split,
    post_submission,
    record_response,
)

TEAM_NAMES = ("approved", "confirmed", "unconfirmed", "banned")
"""Each is named after its state. Its owner is `<name>@example.org`."""
PUBLIC_BOARD, OPEN_BOARD, REVEALED_BOARD = "anticipation-t5/sample", "anticipation-t5/test", "edge-cls/test"
CLIP_COUNTS = {"train": 10, "val": 5}
GRAPHS_PER_CLIP = 4
HIDDEN_CLIPS_PER_TRACK = 48
"""Each of the two parts needs 20."""
HIDDEN_GRAPH_COUNTS = (21, 2)
"""Per clip of each hidden track. An anticipation sample needs 21 graphs."""


def write_truncated_sample(site):
    """Write the sample with few clips and graphs, and return its directory."""
    directory = site.directory / "source"
    site.run_management_command("write_sample", directory, "--scale=3")
    clips_path = directory / "easg-downstream/ALL_GRAPHS_FOR_DOWNSTREAM.json"
    all_clips, clips = json.loads(clips_path.read_text()), {}
    for split, clip_count in CLIP_COUNTS.items():
        path = directory / f"easg-generation/annts_in_new_format/easg_{split}.pkl"
        all_graphs, graphs = pickle.loads(path.read_bytes()), {}
        for uid in [uid for uid, clip in all_clips.items() if clip["split"] == split][:clip_count]:
            clips[uid] = all_clips[uid]
            graph_ids = [graph_id for graph_id in all_graphs if graph_id.startswith(uid)]
            graphs |= {graph_id: all_graphs[graph_id] for graph_id in graph_ids[:GRAPHS_PER_CLIP]}
        path.write_bytes(pickle.dumps(graphs, protocol=4))
    clips_path.write_text(json.dumps(clips))
    truncate_master_file(directory / "master.json")
    return directory


def truncate_master_file(path):
    source_clips, clips = iter(json.loads(path.read_text()).items()), {}
    for graph_count in HIDDEN_GRAPH_COUNTS:
        long_clips = ((uid, clip) for uid, clip in source_clips if len(clip["graphs"]) >= graph_count)
        for uid, clip in islice(long_clips, HIDDEN_CLIPS_PER_TRACK):
            clips[uid] = clip | {"graphs": clip["graphs"][:graph_count]}
    path.write_text(json.dumps(clips))


class SiteBuilder:
    def __init__(self, site):
        self.site = site
        self.tokens, self.submission_requests, self.frame_path = {}, [], None
        self.source_directory = write_truncated_sample(site)
        self.server = site.start_server("--data", self.source_directory)
        self.admin = BrowserSession(site)

    def call_api(self, user_name, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.tokens[user_name]}"}
        response = self.site.http_client.request(
            method, f"{self.site.url}/api/v1/{path}", headers=headers, json=body
        )
        assert response.is_success, response.text
        return response

    def run_admin_action(self, model_path, search_text, action_label, **fields):
        """Run the action that the admin labels `action_label` on the row that matches `search_text`."""
        path = f"/admin/{model_path}/?q={search_text}"
        page = self.admin.get(path).text
        action = re.search(rf'<option value="(\w+)">{action_label}<', page)[1]
        row_id = re.search(r'name="_selected_action" value="(\d+)"', page)[1]
        self.admin.post_form(path, {"action": action, "_selected_action": row_id} | fields)

    def create_accounts(self):
        passwords = {"password1": PASSWORD, "password2": PASSWORD}
        output = self.site.run_management_command("make_organiser", "organiser@example.org")
        with BrowserSession(self.site) as session:
            session.post_form(output.split()[-1], passwords)
        self.admin.sign_in("organiser@example.org")
        for name in TEAM_NAMES:
            output = self.site.run_management_command("create_team", name, f"--email={name}@example.org")
            self.tokens[name] = output.split()[-1]
        for name in ("approved", "confirmed"):
            with BrowserSession(self.site) as session:
                session.post_form("/accounts/password/reset/", {"email": f"{name}@example.org"})
                session.post_form(re.findall(r"http\S+/reset/key/\S+", self.server.output)[-1], passwords)
        for name in ("approved", "confirmed", "unconfirmed"):
            self.call_api(name, "DELETE", "me/licence/")
        for name in ("approved", "confirmed"):
            self.call_api(name, "POST", "me/licence/", {"confirmed": True, "holder": f"Università {name}"})
        self.run_admin_action("accounts/user", "approved@", "Approve the licence")
        self.call_api("approved", "PATCH", "me/", {"time_zone": "Europe/Rome", "mail_slow_results": True})
        self.call_api("approved", "POST", "team/invitations/", {"email": "invited@example.org"})

    def import_files(self):
        import_hidden_split(self.site, self.source_directory / "master.json")
        attachment_path = self.site.directory / "features.bin"
        attachment_path.write_bytes(bytes(range(256)))
        self.site.run_management_command("attach", *PUBLIC_BOARD.split("/"), attachment_path)
        inputs = self.call_api("approved", "GET", "boards/edge-cls/sample/inputs/").json()
        graph_id = inputs["samples"][0]["id"]
        frame_path = self.site.directory / "frames" / graph_id / f"{graph_id.rpartition('_')[0]}_pnr.jpg"
        frame_path.parent.mkdir(parents=True)
        frame_path.write_bytes(b"\xff\xd8\xff\xd9")
        self.site.run_management_command("import_frames", frame_path.parents[1])
        self.frame_path = f"/dataset/frames/{graph_id}/pnr/"

    def create_challenge(self):
        path = "/admin/challenges/challenge/add/"
        board_id = re.search(rf'<option value="(\d+)">{OPEN_BOARD}<', self.admin.get(path).text)[1]
        fields = {"name": "Workshop", "slug": "workshop", "boards": board_id, "rules": "One account each."}
        fields |= {"contact": "organiser@example.org"}
        fields |= {"announcements-TOTAL_FORMS": 1, "announcements-INITIAL_FORMS": 0}
        fields |= {"announcements-0-title": "Open", "announcements-0-text": "The challenge is open."}
        dates = {
            "opens_at": "2020-01-01",
            "closes_at": "2200-01-01",
            "announcements-0-posted_at": "2020-01-01",
        }
        for name, date in dates.items():
            fields |= {f"{name}_0": date, f"{name}_1": "00:00"}
        self.admin.post_form(path, fields)

    def upload(self, user_name, board, content, expected_status="scored", **fields):
        submission = post_submission(self.site, self.tokens[user_name], board, content, **fields)
        assert submission["status"] == expected_status, submission
        uid = submission["id"]
        self.submission_requests += [
            *(f"{user_name} /api/v1/submissions/{uid}/{suffix}" for suffix in ("", "file/", "details/")),
            f"anonymous /api/v1/submissions/{uid}/",
            f"anonymous /entries/{uid}/",
        ]
        return uid

    def download_example(self, board):
        return self.call_api("approved", "GET", f"boards/{board}/example/").content

    def create_submissions(self):
        inputs = self.call_api("approved", "GET", f"boards/{PUBLIC_BOARD}/inputs/").json()
        labels = self.call_api("approved", "GET", f"boards/{PUBLIC_BOARD}/labels/").json()
        targets = {label["id"]: label["answer"] for label in labels["labels"]}

        def build_file(verb_period, noun_period):
            """Every `verb_period`-th verb and every `noun_period`-th noun is correct."""
            predictions = {}
            for index, sample in enumerate(inputs["samples"]):
                target = targets[sample["id"]]
                verb = "wrong" if index % verb_period else target["verb"]
                predictions[sample["id"]] = [[verb, "wrong" if index % noun_period else target["noun"]]]
            return json.dumps({"predictions": predictions}).encode()

        description = {"description": "Détails", "code_url": "https://example.org/code", "public": True}
        filters = {"representation": "easg", "training_data": "train"}
        self.upload("approved", PUBLIC_BOARD, build_file(2, 2), method="Public", **description, **filters)
        self.upload("approved", PUBLIC_BOARD, build_file(7, 1), method="Second", public=True)
        self.upload("approved", PUBLIC_BOARD, build_file(1, 1), method="Private")
        self.upload(
            "confirmed", PUBLIC_BOARD, build_file(1, 3), method="Blind", anonymous=True, **description
        )
        self.upload("confirmed", PUBLIC_BOARD, b'{"predictions": {}}', "invalid", method="Invalid")
        self.upload("banned", PUBLIC_BOARD, build_file(1, 1), method="Banned", public=True)
        uid = self.upload("confirmed", PUBLIC_BOARD, build_file(1, 2), method="Withdrawn", public=True)
        self.call_api("confirmed", "POST", f"submissions/{uid}/withdraw/")
        for board in ("edge-cls/sample", "summarization/sample"):
            self.upload("approved", board, self.download_example(board), method="Example", public=True)
        for board in (OPEN_BOARD, REVEALED_BOARD):
            uid = self.upload("approved", board, self.download_example(board), method="Final", public=True)
            self.upload("approved", board, self.download_example(board), method="Later", public=True)
            self.call_api("approved", "POST", f"submissions/{uid}/pick/")

    def apply_moderation(self):
        wait_until(self.site.is_idle, 600)
        self.run_admin_action("accounts/team", "banned", "Ban", reason="Two accounts.")
        self.site.run_management_command("configure_board", *REVEALED_BOARD.split("/"), "--closes-at=now")
        self.site.run_management_command("reveal", *REVEALED_BOARD.split("/"))
        policy_path = re.search(r"/admin/accounts/\w*policy/", self.admin.get("/admin/").text)[0]
        self.admin.post_form(policy_path, {"approval_required": "on"})

    def list_requests(self):
        requests = [
            *self.submission_requests,
            f"approved {self.frame_path}",
            f"approved /api/v1/boards/{PUBLIC_BOARD}/attachments/features.bin/",
            "anonymous /api/v1/challenges/workshop/",
            f"anonymous /api/v1/boards/{REVEALED_BOARD}/leaderboard/?part=final",
            f"anonymous /api/v1/boards/{OPEN_BOARD}/leaderboard/?part=final",
            f"anonymous /api/v1/boards/{PUBLIC_BOARD}/leaderboard/?representation=easg",
            f"anonymous /api/v1/boards/{PUBLIC_BOARD}/leaderboard/?q=blind",
        ]
        for name in TEAM_NAMES:
            requests += [f"{name} /api/v1/{path}/" for path in ("me", "me/tokens", "team", "submissions")]
        for board in self.call_api("approved", "GET", "boards/").json():
            prefix = f"/api/v1/boards/{board['track']}/{board['split']}"
            downloads = ("", "inputs/", "vocabulary/", "train/", "labels/", "example/")
            requests += [f"approved {prefix}/{suffix}" for suffix in downloads]
            requests += [f"anonymous {prefix}/leaderboard/", f"anonymous {prefix}/export/csv/?entries=all"]
            sort_key = board["columns"][-1]["key"]
            for order in ("asc", "desc"):
                requests.append(f"anonymous {prefix}/leaderboard/?entries=all&sort={sort_key}&order={order}")
        for key in ("verb_top1", "noun_top1"):
            requests.append(f"anonymous /api/v1/boards/{PUBLIC_BOARD}/leaderboard/?entries=all&sort={key}")
        return requests

    def record_expected_values(self):
        commands = [f"hidden_key {track} test" for track in HIDDEN_TRACKS]
        commands += [f"export_results {board.replace('/', ' ')}" for board in (PUBLIC_BOARD, REVEALED_BOARD)]
        return {
            "tokens": self.tokens,
            "responses": {
                request: record_response(self.site, self.tokens, request) for request in self.list_requests()
            },
            "outputs": {
                command: self.site.run_management_command(*command.split()).replace(self.site.url, "")
                for command in commands
            },
        }


def archive_home_directory(home_directory, archive_path):
    def filter_member(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        is_stored_file = member.isfile() and re.fullmatch(r"home/files/\w+/\w+", member.name)
        return None if is_stored_file else member

    with tarfile.open(archive_path, "w:xz") as archive:
        archive.add(home_directory, "home", filter=filter_member)


def dump_postgres_site(directory, base_command, backup_path):
    """Restore `backup_path` into a temporary PostgreSQL, and return its dump as plain SQL."""
    with (
        services.run_postgres(directory) as postgres,
        Site(directory / "postgres", base_command, EASG_DATABASE_URL=postgres.url) as site,
    ):
        site.run_management_command("restore", backup_path)
        command = [postgres.binary_directory / "pg_dump", "--inserts", "--no-owner", postgres.url]
        dump = subprocess.run(command, check=True, capture_output=True).stdout
    # Without psql's meta-commands, any client can execute the dump.
    return re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump)


def build_fixtures(base_command, output_directory, work_directory):
    with Site(work_directory / "site", base_command, EASG_UPLOADS_PER_MINUTE=1000) as site:
        site.run_management_command("migrate")
        builder = SiteBuilder(site)
        builder.create_accounts()
        builder.import_files()
        builder.create_challenge()
        builder.create_submissions()
        builder.apply_moderation()
        expected = builder.record_expected_values()
        assert builder.server.stop() == 0
        output_directory.mkdir(parents=True)
        site.run_management_command("backup", output_directory / "backup.zip")
    archive_home_directory(site.home_directory, output_directory / "home.tar.xz")
    contents = {
        "expected.json": json.dumps(expected, indent=1).encode(),
        "master.json": (builder.source_directory / "master.json").read_bytes(),
        "postgres.sql": dump_postgres_site(work_directory, base_command, output_directory / "backup.zip"),
    }
    for name, content in contents.items():
        (output_directory / f"{name}.xz").write_bytes(lzma.compress(content))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("easg_path", type=Path, help="the release's `easg` command")
    parser.add_argument("output_directory", type=Path, help="must not exist")
    arguments = parser.parse_args()
    if arguments.output_directory.exists():
        parser.error(f"{arguments.output_directory} exists already")
    # These could point the release at a real site's database or bucket.
    for name in [name for name in os.environ if name.startswith("EASG_")]:
        del os.environ[name]
    with TemporaryDirectory() as directory_name:
        build_fixtures(
            [arguments.easg_path.absolute()], arguments.output_directory.absolute(), Path(directory_name)
        )


if __name__ == "__main__":
    main()
