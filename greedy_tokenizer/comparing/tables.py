"""Prints a comparison's report as tables."""

from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..support.terminal import visible

_ROWS = {
    "tokens": ("tokens", ",d"),
    "tokens_per_byte": ("tokens per byte", ".4f"),
    "identical_share": ("tokens identical to the source's", ".1%"),
    "unknown_rate": ("unknown tokens", ".2%"),
    "round_trip_share": ("documents that decode exactly", ".1%"),
    "chat_template_as_source": ("chat template splits as the source's", ""),
    "megabytes_per_second": ("MB/s", ".1f"),
    "bits_per_byte": ("bits per byte", ".3f"),
}
_LISTS = {"differences": "Commonest differences", "chat_template_differences": "Chat template"}


def print_report(report: dict[str, Any]) -> None:
    columns = {name.replace("_", " "): own for name, own in report.items() if isinstance(own, dict)}
    console, table = Console(highlight=False), Table(f"{report['bytes']:,} bytes")
    for name in columns:
        table.add_column(name, justify="right")
    for key, (title, style) in _ROWS.items():
        if key in columns["source"]:
            table.add_row(title, *(_cell(column[key], style) for column in columns.values()))
    console.print(table)
    for key, title in _LISTS.items():
        for name, column in columns.items():
            if column.get(key):
                console.print(_differences(column[key], name, title))


def _cell(value: float | bool | None, style: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else format(value, style)


def _differences(entries: list[dict[str, Any]], name: str, title: str) -> Table:
    table = Table("times", "source", name, title=title)
    for entry in entries:
        theirs, ours, count = entry.values()
        table.add_row(f"{count:,}", *(Text(visible("|".join(side))) for side in (theirs, ours)))
    return table
