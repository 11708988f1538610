import secrets

from django.db import models
from django.utils import timezone

from evaluation.annotation.blind_comparison import get_display_order


def generate_order_secret() -> str:
    return secrets.token_hex(16)


class Comparison(models.Model):
    """Two entries of one summarization board. Only organisers may see it."""

    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="comparisons")
    first = models.ForeignKey("submissions.Submission", models.PROTECT, related_name="+")
    second = models.ForeignKey("submissions.Submission", models.PROTECT, related_name="+")
    identical_clip_count = models.PositiveIntegerField(
        help_text="Clips with equal summaries, which are not rated."
    )
    created_at = models.DateTimeField(default=timezone.now)
    cancelled_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return " against ".join(self.entry_names)

    @property
    def entry_names(self) -> list[str]:
        return [f"{entry.method} ({entry.team})" for entry in (self.first, self.second)]


class SummaryPair(models.Model):
    """A comparison's summaries of the clip of `task`. Copies, so that no later import changes them."""

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="pairs")
    task = models.OneToOneField("annotation.Task", models.CASCADE, related_name="summary_pair")
    first_summary = models.TextField()
    second_summary = models.TextField()
    order_secret = models.CharField(max_length=32, default=generate_order_secret)

    def __str__(self) -> str:
        return f"Summaries of task {self.task_id}"

    def list_displayed_summaries(self, member_id: int) -> list[str]:
        """Return both summaries in the order that the member `member_id` sees."""
        summaries = (self.first_summary, self.second_summary)
        return [summaries[index] for index in get_display_order(self.order_secret, member_id)]

    def get_entry_index(self, member_id: int, choice: int) -> int:
        """Return 0 if the member `member_id` saw the first entry at index `choice`, otherwise 1."""
        return get_display_order(self.order_secret, member_id)[choice]
