"""Time one edit and one undo, in Python and by the command, as a run's log of edits grows.

python scripts/benchmark_edits.py 300 3000
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

import wsi
from wsi.inventory import editing


def seconds(action: Callable[[], object]) -> str:
    start = perf_counter()
    action()
    return f"{perf_counter() - start:.3f} s"


def report(inventory: wsi.Inventory, usage: str, sense: str, run: Path) -> None:
    def command(*arguments: str) -> None:
        line = [sys.executable, "-m", "wsi", "edit", str(run), *arguments]
        subprocess.run(line, check=True, capture_output=True)

    inventory.save(run)
    actions: dict[str, Callable[[], object]] = {
        "move": partial(editing.move, inventory, {usage: sense}),
        "undo": partial(editing.undo, inventory),
        "load and save": lambda: wsi.load(run).save(run),
        "wsi edit move": partial(command, "move", usage, sense),
        "wsi edit undo": partial(command, "undo"),
    }
    times = ", ".join(f"{name} {seconds(action)}" for name, action in actions.items())
    print(f"{len(inventory.history.edits):,} edits: {times}", flush=True)


def main(sizes: list[int]) -> None:
    inventory, random = wsi.induce(None, "apollo", senses=3), np.random.default_rng(0)

    def some_move() -> tuple[str, str]:
        table = inventory.by_word()["apollo"]
        usage, old = table["id", "sense"].row(int(random.integers(len(table))))
        return usage, str(random.choice([s.id for s in inventory["apollo"] if s.id != old]))

    with tempfile.TemporaryDirectory() as folder:
        for size in sorted(sizes):
            while len(inventory.history.edits) < size:
                inventory = editing.move(inventory, dict([some_move()]))
            report(inventory, *some_move(), Path(folder, str(size)))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [300, 3000])
