"""Parses the POST forms of a page and submits them as a browser without JavaScript does."""

from copy import deepcopy
from dataclasses import dataclass
from urllib.parse import urljoin

from bs4 import BeautifulSoup
from django.apps import apps
from django.core import mail
from django.core.files.base import ContentFile
from django.test import Client


@dataclass
class HtmlForm:
    """A form with one of its submit buttons."""

    client: Client
    url: str
    button_text: str
    fields: dict[str, list]

    def submit(self, *, cookies=None, follow=False, **values):
        """POST the form with `values` replacing its fields. A value of None omits the field."""
        if cookies is not None:
            self.client.cookies = deepcopy(cookies)
        data = {name: value for name, value in (self.fields | values).items() if value is not None}
        for value in data.values():
            if isinstance(value, ContentFile):
                value.seek(0)
        return self.client.post(self.url, data, follow=follow)


def create_client(user=None):
    client = Client(enforce_csrf_checks=True)
    if user:
        client.force_login(user)
    return client


def parse_forms(response):
    """Return an HtmlForm for each submit button of each POST form in `response`."""
    page_url, forms = response.wsgi_request.get_full_path(), []
    for form in BeautifulSoup(response.content, "html.parser").select("form[method=post i]"):
        fields = {}
        for element in form.select("input[name]:not([type=submit]), textarea[name], select[name]"):
            if "__prefix__" not in element["name"]:
                fields.setdefault(element["name"], []).extend(_get_values(element))
        for button in form.select("button:not([type=button]), input[type=submit]"):
            button_field = {button["name"]: [button.get("value", "")]} if button.has_attr("name") else {}
            url = urljoin(page_url, button.get("formaction") or form.get("action", ""))
            text = button.get_text().strip() or button["value"]
            forms.append(HtmlForm(response.client, url, text, fields | button_field))
    return forms


def find_form(response, button_text):
    return next(form for form in parse_forms(response) if form.button_text.startswith(button_text))


def open_form(user, url, button_text):
    return find_form(create_client(user).get(url, follow=True), button_text)


def get_page_text(response):
    return " ".join(BeautifulSoup(response.content, "html.parser").get_text().split())


def snapshot_state():
    """Return the sent mail count and all database rows, except those of sessions and form submissions."""
    models = [model for model in apps.get_models(True) if model.__name__ not in ("Session", "FormSubmission")]
    return len(mail.outbox), {model: list(model.objects.order_by("pk").values_list()) for model in models}


def _get_values(element):
    if element.name == "textarea":
        return [element.get_text().removeprefix("\n").replace("\n", "\r\n")]
    if element.name == "select":
        options = element.select("[selected]") or ([] if element.has_attr("multiple") else [element.option])
        return [option["value"] for option in options]
    if element.get("type") in ("checkbox", "radio"):
        return [element.get("value", "on")] if element.has_attr("checked") else []
    return [element.get("value", "")]
