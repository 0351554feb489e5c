"""Draws the time to the first token, turn by turn."""

from pathlib import Path

from benchmarks.speed.chat import Run


def draw(ours: Run, usual: Run, title: str, file: Path) -> None:
    from matplotlib.figure import Figure  # only the `bench` extra has it

    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes = figure.subplots()
    for run, label, colour in ((usual, "the usual bot", "#e69f00"), (ours, "Strelka", "#0072b2")):
        axes.plot(list(run.waits), list(run.waits.values()), ".-", label=label, color=colour)
    axes.set(title=title, xlabel="turn", ylabel="seconds to the first token")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(file, dpi=110, metadata={"Software": None})
