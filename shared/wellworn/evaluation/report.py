"""Tallies as Markdown tables, and as a figure."""

from collections.abc import Sequence
from pathlib import Path

from wellworn.evaluation.tally import Tally
from wellworn.recommending.guide import DEFAULT


def as_markdown(tally: Tally) -> str:
    if not tally.trials:
        return f"## {tally.title}\n\nNo traveller has enough visits at published places to make a case.\n"
    travellers = len({trial.traveller for trial in tally.trials})
    lines = [["Method", *tally.measures, f"Gain over {tally.baseline} (95%)", "Coverage", "CPU µs"]]
    for row in tally.rows():
        gain = "" if row.method == tally.baseline else "{:+.3f} to {:+.3f}".format(*row.gain)
        means = (f"{mean:.3f}" for mean in row.means)
        lines.append([row.method, *means, gain, f"{row.coverage:.0%}", f"{row.cpu_s * 1e6:,.0f}"])
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    table = (" | ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines)
    heading = f"## {tally.title}\n\n{len(tally.trials):,} cases from {travellers:,} travellers.\n\n"
    return heading + "".join(f"| {line} |\n" for line in table)


def plot(tallies: Sequence[Tally], path: Path) -> None:
    """A panel for each tally. A whisker that clears the baseline's line is a real difference from it."""
    from matplotlib.figure import Figure  # slow to import

    panels = [(tally, sorted(tally.rows(), key=lambda row: row.means[0])) for tally in tallies]
    heights = [0.22 * len(rows) + 0.9 for _, rows in panels]
    figure = Figure(figsize=(8, sum(heights)), layout="constrained")
    for axes, (tally, rows) in zip(
        figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0], panels, strict=True
    ):
        axes.set_title(f"{tally.title} ({len(tally.trials):,} cases)", loc="left", parse_math=False)
        axes.set_xlabel(f"{tally.measures[0]}, with the 95% interval of the gain over {tally.baseline}")
        axes.spines[["top", "right"]].set_visible(False)
        if rows:
            methods = [row.method for row in rows]
            baseline = rows[methods.index(tally.baseline)].means[0]
            colours = ["#c8553d" if method == DEFAULT else "#9db4c0" for method in methods]
            axes.barh(methods, [row.means[0] for row in rows], color=colours)
            axes.hlines(
                methods, *([baseline + row.gain[side] for row in rows] for side in (0, 1)), color="black"
            )
            axes.axvline(baseline, color="black", linestyle=":", linewidth=1)
            axes.margins(y=0.01)
            axes.set_xlim(left=0)
    figure.savefig(path, dpi=120)
