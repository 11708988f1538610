"""Load a board's inputs, write and score predictions, and submit them. See docs/python.md."""

from easg.errors import (
    EasgError,
    InvalidFile,
    LimitReached,
    MissingData,
    MissingExtra,
    Refused,
    Unavailable,
    Unfinished,
)

# These import numpy or httpx, which the command's start-up does not need.
lazy from easg.api import Board, load, submit
lazy from easg.client import Client
lazy from easg.result import Result
lazy from easg.sttran_collector import SttranCollector
lazy from easg.submission_writer import write

__all__ = [
    "Board",
    "Client",
    "EasgError",
    "InvalidFile",
    "LimitReached",
    "MissingData",
    "MissingExtra",
    "Refused",
    "Result",
    "SttranCollector",
    "Unavailable",
    "Unfinished",
    "load",
    "submit",
    "write",
]
