"""The file formats of a corpus. A new one is a module here and an entry in `FORMATS`."""

from .delimited import CSV, TSV, UNQUOTED_TSV
from .json_lines import JSON_LINES
from .json_values import JSON
from .tables import ARROW, PARQUET
from .text import LINES, TEXT

FORMATS = [TEXT, LINES, JSON_LINES, JSON, CSV, TSV, UNQUOTED_TSV, PARQUET, ARROW]
