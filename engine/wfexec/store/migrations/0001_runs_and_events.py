"""Format 1: runs, setups, events and requests. No store is older, and a new one is made from `schema.py`."""

revision, down_revision = "1", None


def upgrade() -> None:
    pass
