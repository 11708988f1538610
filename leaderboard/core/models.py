from django.db import models


class PendingFileDeletion(models.Model):
    """A stored file that this database has stopped referencing. The cleanup deletes no other file."""

    name = models.CharField(max_length=255, primary_key=True)

    def __str__(self) -> str:
        return self.name
