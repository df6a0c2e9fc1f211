"""Tables as people save them, read into rows of text."""

from nursery_lab.tables.dates import read_dates
from nursery_lab.tables.limits import MOST_BYTES
from nursery_lab.tables.numbers import read_numbers
from nursery_lab.tables.reader import read_table
from nursery_lab.tables.table import Table

__all__ = ["MOST_BYTES", "Table", "read_dates", "read_numbers", "read_table"]
