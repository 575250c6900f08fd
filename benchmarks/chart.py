"""Draws the scoreboard's results, and prints them as a table for the docs.

python benchmarks/scoreboard.py --json results.json
python benchmarks/chart.py results.json docs/scoreboard.svg      # needs matplotlib
"""

import json
import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from timing import geomean

NAMES = {
    "numpy": "NumPy or SciPy",
    "torch": "PyTorch",
    "inductor": "compiled PyTorch",
    "jax": "JAX",
    "numexpr": "numexpr",
}
COLOURS = dict(zip(NAMES, ["#0072b2", "#d55e00", "#e69f00", "#009e73", "#cc79a7"], strict=True))
TICKS = [1, 1.5, 2, 3, 5, 10, 20]


def fastest_peer(seconds: dict[str, float]) -> str:
    return min((name for name in NAMES if name in seconds), key=seconds.__getitem__)


def draw(results: dict[str, Any], path: str) -> None:
    ratios: dict[str, float] = results["ratios"]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "opnum", "font.size": 8})
    figure, axes = plt.subplots(figsize=(9, 4), layout="constrained")
    order = sorted(ratios, key=ratios.__getitem__)
    for peer, label in NAMES.items():
        rows = [row for row in order if fastest_peer(results["seconds"][row]) == peer]
        if rows:
            places, heights = [order.index(row) for row in rows], [ratios[row] - 1 for row in rows]
            axes.bar(places, heights, bottom=1, color=COLOURS[peer], label=label)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_yscale("log")
    axes.set_yticks(TICKS, [f"{tick}x" for tick in TICKS])
    axes.minorticks_off()
    axes.set_xticks(range(len(order)), order, rotation=90)
    axes.margins(x=0.01)
    axes.set_axisbelow(True)
    axes.grid(axis="y", color="#dddddd")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(title="the fastest peer", loc="upper left")
    mean = geomean(list(ratios.values()))
    axes.set_title(
        f"opnum's speed over the fastest peer's on each workload: {mean:.2f}x (geometric mean)"
    )
    figure.savefig(path, metadata={"Date": None})


def print_table(results: dict[str, Any]) -> None:
    def microseconds(seconds: float) -> str:
        return f"{seconds * 1e6:,.{2 if seconds < 1e-5 else 0}f}"

    print(
        "| group | row | opnum (us) | fastest peer (us) | ratio | away |\n|---|---|---|---|---|---|"
    )
    for row, seconds in results["seconds"].items():
        peer = fastest_peer(seconds)
        away = f"{seconds['opnum'] / seconds['limit']:.1f}" if "limit" in seconds else ""
        ours, theirs = microseconds(seconds["opnum"]), microseconds(seconds[peer])
        print(
            f"| {results['groups'][row]} | `{row}` | {ours} | {theirs} {NAMES[peer]} "
            f"| {results['ratios'][row]:.2f} | {away} |"
        )


if __name__ == "__main__":
    source, target = sys.argv[1:]
    loaded = json.loads(Path(source).read_text())
    draw(loaded, target)
    print_table(loaded)
