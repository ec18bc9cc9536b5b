"""Holds the columns of a table of arrivals other than its times, which show what kind of table it is."""

from collections.abc import Collection

from wfexec.datasets.cells import Cells
from wfexec.datasets.data_table import DataTable

_ROWS_JUDGED = 5_000


class OtherColumns:
    """Gives the top of each column by its position, and reads a column to its end only when that is asked for."""

    def __init__(self, table: DataTable, timed: Collection[int], fed: Collection[int]) -> None:
        positions = [at for at, heading in enumerate(table.headings) if heading and at not in timed]
        self._table = table
        self._whole: dict[int, Cells] = {}
        self.fed = set(fed)  # the positions of the columns that feed inputs
        self.tops = dict(zip(positions, table.unchecked_columns(positions, _ROWS_JUDGED), strict=True))

    def leave_out(self, positions: Collection[int]) -> None:
        """Forgets columns that have turned out to be parts of the times."""
        self.tops = {at: top for at, top in self.tops.items() if at not in positions}

    def whole(self, position: int) -> Cells:
        if len(self.tops[position].texts) < _ROWS_JUDGED:
            return self.tops[position]
        if position not in self._whole:
            self._whole[position] = self._table.unchecked_columns([position])[0]
        return self._whole[position]
