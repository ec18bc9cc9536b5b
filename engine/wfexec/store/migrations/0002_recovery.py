"""Format 2: keys, reuse, snapshots, the calls of stateful tasks, and an index of the infrequent events."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text

revision, down_revision = "2", "1"


def upgrade() -> None:
    op.add_column("runs", Column("folder", Text))
    op.add_column("runs", Column("key", Text))
    op.create_index("ix_runs_key", "runs", ["key"], unique=True)
    op.add_column("setups", Column("reuses", Text))
    op.create_table(
        "notes",
        Column("run", Integer, primary_key=True),
        Column("kind", Text, primary_key=True),
        Column("seq", BigInteger, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "snapshots",
        Column("run", Integer, primary_key=True, autoincrement=False),
        Column("seq", BigInteger, nullable=False),
        Column("endings", Text, nullable=False),
        Column("kernel", Text),
    )
    op.create_table(
        "calls",
        Column("run", Integer, primary_key=True),
        Column("actor", BigInteger, primary_key=True),
        Column("number", BigInteger, primary_key=True),
        Column("data", Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "checkpoints",
        Column("run", Integer, primary_key=True),
        Column("actor", BigInteger, primary_key=True),
        Column("number", BigInteger, nullable=False),
        Column("state", Text, nullable=False),
    )
    op.execute("UPDATE runs SET folder = id")
    frequent = "'state', 'whole', 'emit', 'attempt', 'settle', 'gate', 'rule', 'delay', 'input'"
    op.execute(f"INSERT INTO notes SELECT run, kind, seq FROM events WHERE kind NOT IN ({frequent})")
