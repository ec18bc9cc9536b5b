"""Infers from the methods that a program calls how it changes rows, when a library such as an ORM writes its SQL."""

import re
from enum import Enum, auto

_ADDING = {"add", "add_all", "insert", "insert_all", "insert_many", "create", "bulk_create", "bulk_save_objects"}
_UPSERTING = {"merge", "upsert", "upsert_all", "upsert_many", "update_or_create"}
# Rows that a program has fetched as objects can be changed by assignment, which no method shows.
_FETCHING_OR_SETTING = {
    "get", "get_or_create", "query", "scalar", "scalars", "filter", "filter_by", "select", "update", "bulk_update",
    "delete", "replace", "on_conflict", "on_conflict_do_update",
}  # fmt: skip
# `save` is in no group, since it inserts a new object but updates a fetched one, and the call does not show which.
ORM_METHODS = _ADDING | _UPSERTING | _FETCHING_OR_SETTING | {"save"}
_METHOD = re.compile(r"\.(\w+)\(")


class OrmChange(Enum):
    ADDS = auto()
    UPSERTS = auto()
    UNKNOWN = auto()


def row_change_in(source: str) -> OrmChange:
    methods = ORM_METHODS.intersection(_METHOD.findall(source))
    if methods and methods <= _ADDING:
        return OrmChange.ADDS
    if methods & _UPSERTING and not methods & {*_ADDING, "save", "update", "bulk_update"}:
        return OrmChange.UPSERTS
    return OrmChange.UNKNOWN
