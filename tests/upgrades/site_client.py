"""The requests that both the fixture builder and the upgrade tests send to a site."""

import hashlib
import json
import re

import httpx

PASSWORD = "a fixture's pass phrase"
HIDDEN_TRACKS = ("anticipation-t5", "edge-cls")
TIME_DEPENDENT_KEYS = {"active_on", "invitations", "quota"}
"""Response fields that change with the date, so they are not recorded."""
ADDED_LABELS_FIELD = re.compile(rb',"unseen_video_clips":\[[^]]*]')
"""The field that `labels.json` has gained since the first release."""


class BrowserSession(httpx.Client):
    """A client with cookies, for the forms that have no API."""

    def __init__(self, site):
        super().__init__(base_url=site.url, timeout=60, trust_env=False)

    def post_form(self, path, fields):
        """Load the form at `path` and send `fields`. Fails unless the site redirects, as on success."""
        form_url = self.get(path, follow_redirects=True).url
        response = self.post(form_url, data=fields | {"csrfmiddlewaretoken": self.cookies["csrftoken"]})
        assert response.status_code == 302, response.text

    def sign_in(self, email):
        self.post_form("/accounts/login/", {"login": email, "password": PASSWORD})


def import_hidden_split(site, master_path):
    """Import `master_path` as the split `test`, and return the command's output."""
    tracks = [f"--track={track}" for track in HIDDEN_TRACKS]
    return site.run_management_command(
        "import_hidden",
        master_path,
        "--split=test",
        "--live-share=0.5",
        "--opens-at=2020-01-01T00:00",
        *tracks,
    )


def post_submission(site, token, board, content, **fields):
    """Upload `content` to `board` (`<track>/<split>`), and return the finished submission."""
    response = site.http_client.post(
        f"{site.url}/api/v1/boards/{board}/submissions/",
        headers={"Authorization": f"Bearer {token}"},
        data=fields,
        files={"file": ("predictions", content)},
    )
    assert response.status_code == 202, response.text
    return site.wait_for_result(token, response.json()["id"])


def record_response(site, tokens, request):
    """Return the comparable part of the response to `request`, which is `<key of tokens> <path>`."""
    user_name, path = request.split()
    response = site.get_response(path, tokens.get(user_name))
    content_type = response.headers["Content-Type"]
    if not response.is_success:
        return {"status": response.status_code}
    if "/export/" in path:
        return {"text": response.text.replace(site.url, "")}
    if content_type.startswith("text/html"):
        return {"gain": re.findall(r"Gain over the prior<strong>(.*?)</strong>", response.text)}
    if "Content-Disposition" in response.headers or content_type != "application/json":
        return {"sha256": hashlib.sha256(ADDED_LABELS_FIELD.sub(b"", response.content)).hexdigest()}
    return {"json": json.loads(response.text.replace(site.url, ""), object_hook=_drop_time_dependent_keys)}


def _drop_time_dependent_keys(document):
    return {key: value for key, value in document.items() if key not in TIME_DEPENDENT_KEYS}
