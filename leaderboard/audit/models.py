from django.db import models
from django.utils import timezone


class Event(models.Model):
    """`actor` and `target` are text, not foreign keys, so an event survives their deletion."""

    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    actor = models.CharField(max_length=254)
    action = models.CharField(max_length=80)
    target = models.CharField(max_length=300)
    detail = models.TextField(blank=True)

    class Meta:
        ordering = ["-created_at", "-pk"]

    def __str__(self) -> str:
        return f"{self.actor}: {self.action} {self.target}"


class FormSubmission(models.Model):
    """A recent form POST and its response, which `server.form_replay` replays to duplicate requests."""

    fingerprint = models.CharField(max_length=64, primary_key=True)
    # Digests of the browser's session and CSRF cookies, before and after the response.
    request_cookie_digest = models.CharField(max_length=64)
    response_cookie_digest = models.CharField(max_length=64, blank=True, db_index=True)
    is_complete = models.BooleanField(default=False)
    updated_at = models.DateTimeField(default=timezone.now, db_index=True)
    encrypted_response = models.TextField(blank=True)
    is_redirect = models.BooleanField(default=False)
    result_url = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.fingerprint
