"""Dumps and loads tables as JSON lines, in a format that is the same for SQLite and PostgreSQL."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import IO

import msgspec
from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, connections, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

BATCH_SIZE = 500
TRANSIENT_MODEL_LABELS = {"audit.formsubmission", "sessions.session", "workers.process"}


TableOpener = Callable[[str], IO[bytes]]
"""Opens the file of a table, given its model's label."""


def get_database_models() -> dict[str, type[Model]]:
    """Return the models to back up, by label, as the database's applied migrations define them."""
    loader = MigrationLoader(connection)
    applied_keys = [key for key in loader.graph.nodes if key in loader.applied_migrations]
    is_current = len(applied_keys) == len(loader.graph.nodes)
    registry = apps if is_current else loader.project_state(applied_keys).apps
    return {
        model._meta.label_lower: model
        for model in registry.get_models(include_auto_created=True)
        if not model._meta.proxy and model._meta.label_lower not in TRANSIENT_MODEL_LABELS
    }


@contextmanager
def open_read_snapshot() -> Iterator[None]:
    """Run the block's queries on one snapshot, without blocking writers."""
    connection.ensure_connection()
    with connection.cursor() as cursor:
        # Not atomic(), which takes SQLite's write lock here.
        is_sqlite = connection.vendor == "sqlite"
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump_tables(models: Mapping[str, type[Model]], open_table: TableOpener) -> None:
    """Write the rows of each of `models` to the file that `open_table` returns for its label."""
    for label, model in models.items():
        with open_table(label) as file:
            _dump_table(model, file)


def _dump_table(model: type[Model], file: IO[bytes]) -> None:
    """Write a line of column names, then one line per row."""
    columns = [field.attname for field in model._meta.concrete_fields]
    encoder = msgspec.json.Encoder()
    file.write(encoder.encode_lines([columns]))
    rows = model._base_manager.order_by("pk").values_list(*columns).iterator(BATCH_SIZE)
    while batch := list(islice(rows, BATCH_SIZE)):
        file.write(encoder.encode_lines(batch))


def load_tables(models: Mapping[str, type[Model]], open_table: TableOpener) -> None:
    """Replace the rows of `models` with those that `open_table` returns, in one transaction."""
    with transaction.atomic(), connection.cursor() as cursor:
        for model in models.values():
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
        for label, model in models.items():
            with open_table(label) as file:
                _load_table(model, file)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)


def _load_table(model: type[Model], lines: Iterable[bytes]) -> None:
    """Uses raw SQL, because saving a model would overwrite its auto_now fields."""
    database = connections["default"]
    rows = map(msgspec.json.decode, lines)
    fields_by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [fields_by_name[name] for name in next(rows)]
    quote = database.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    placeholders = ", ".join(["%s"] * len(fields))
    insert_statement = f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({placeholders})"
    values = (
        [
            field.get_db_prep_save(field.to_python(value), database)
            for field, value in zip(fields, row, strict=True)
        ]
        for row in rows
    )
    with database.cursor() as cursor:
        while batch := list(islice(values, BATCH_SIZE)):
            cursor.executemany(insert_statement, batch)
