"""Measurements as Markdown tables and as a chart."""

import platform
import sys
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import median


@dataclass
class Result:
    row: str
    peer: str
    case: str
    ours: float
    theirs: float
    target: float | None  # for `ratio`
    unit: str = "MB/s"
    our_peak: float | None = None
    their_peak: float | None = None

    @property
    def ratio(self) -> float:
        """Above 1, we are better."""
        return self.ours / self.theirs if self.unit == "MB/s" else self.theirs / self.ours

    def log(self) -> None:
        figures = f"{self.ours:.4g} against {self.theirs:.4g} {self.unit}, {self.ratio:.2f}x"
        print(f"{self.row} / {self.peer} / {self.case}: {figures}", file=sys.stderr, flush=True)


def _by_row(results: list[Result]) -> dict[tuple[str, str], list[Result]]:
    rows: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        rows.setdefault((result.row, result.peer), []).append(result)
    return rows


def _span(values: list[float]) -> str:
    low, high = (f"{v:.0f}" if v >= 10 else f"{v:.2g}" for v in (min(values), max(values)))
    return low if low == high else f"{low}-{high}"


def print_tables(results: list[Result]) -> None:
    packages = "transformers", "tokenizers", "numba", "numpy", "gigatoken", "fastokens"
    versions = ", ".join(f"{name} {version(name)}" for name in packages)
    print(f"Python {platform.python_version()}, {versions}\n")
    print("| Call | Peer | Ours | Peer's | Median | Worst | Target | Peak MB, ours / peer's |")
    print("|---" * 8 + "|")
    for (row, peer), group in _by_row(results).items():
        worst = min(group, key=lambda result: result.ratio)
        target = "" if worst.target is None else f"{worst.target:g}x"
        if worst.target is not None and worst.ratio < worst.target:
            target += (
                f", **missed** in {sum(r.ratio < worst.target for r in group)} of {len(group)}"
            )
        peaks = [[r.our_peak for r in group], [r.their_peak for r in group]]
        cells = [
            row,
            peer,
            f"{_span([r.ours for r in group])} {worst.unit}",
            _span([r.theirs for r in group]),
            f"{median(r.ratio for r in group):.2f}x",
            f"{worst.ratio:.2f}x" + (f" ({worst.case})" if worst.case else ""),
            target,
            ""
            if worst.our_peak is None
            else " / ".join(f"{max(p or 0 for p in side) / 1e6:.0f}" for side in peaks),
        ]
        print(f"| {' | '.join(cells)} |")


def draw_chart(results: list[Result], path: Path) -> None:
    from matplotlib.figure import Figure

    rows = {key: group for key, group in _by_row(results).items() if len(group) > 2}
    figure = Figure(figsize=(9, 0.27 * len(rows) + 1.2), layout="constrained")
    axes = figure.subplots()
    for place, group in enumerate(rows.values()):
        axes.plot(
            [r.ratio for r in group], [place] * len(group), "o", color="tab:blue", alpha=0.4, ms=4
        )
        if group[0].target is not None:
            axes.plot(group[0].target, place, "|", color="tab:red", ms=13, mew=2)
    axes.set_yticks(
        range(len(rows)), [f"{row} / {peer}".replace("`", "") for row, peer in rows], size=8
    )
    axes.set_xscale("log")
    axes.set_xticks(ticks := [0.2, 0.5, 1, 2, 5, 10, 20, 50], [f"{tick}x" for tick in ticks])
    axes.axvline(1, color="gray", lw=0.8)
    axes.invert_yaxis()
    axes.grid(alpha=0.2)
    axes.set_xlabel("Our speed over the peer's. Dots: cases. Red: target.")
    figure.savefig(path, dpi=100)
