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


def print_report(report: dict[str, Any], names: dict[str, str]) -> None:
    """`names` has the heading for each tokenizer's key in the report."""
    console, table = Console(highlight=False), Table()
    table.add_column(f"{report['bytes']:,} bytes", no_wrap=True)
    for name in names.values():
        table.add_column(Text(visible(name)), justify="right", overflow="fold")
    for row, (title, style) in _ROWS.items():
        if row in report["source"]:
            table.add_row(title, *(_cell(report[key][row], style) for key in names))
    console.print(table)
    for row, title in _LISTS.items():
        for key, name in names.items():
            if entries := report[key].get(row):
                console.print(_differences(entries, title, names["source"], name))


def _cell(value: float | bool | None, style: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else format(value, style)


def _differences(entries: list[dict[str, Any]], title: str, *names: str) -> Table:
    table = Table("times", title=title)
    for name in names:
        table.add_column(Text(visible(name)), overflow="fold")
    for entry in entries:
        theirs, ours, count = entry.values()
        table.add_row(f"{count:,}", Text(" ".join(theirs)), Text(" ".join(ours)))
    return table
