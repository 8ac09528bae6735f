"""Time every verb through the command and the library, beside a peer, at two sizes.

Usage: benchmark.py [--first-run | --growth] [WORD...]

Words choose the cases whose command holds one. --first-run times each verb with an empty cache.
--growth gives only each command's processor time and peak memory, which need no quiet machine.
It prints a Markdown table, with the cases where a peer does best on top. It needs a POSIX system.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from cases import cases
from timing import seconds

SCALES = 1, 10


def run_command(command, **environment):
    """Seconds, peak megabytes and seconds of processor time."""
    words = [sys.executable, "-m", "quantize", *command.split(), "--quiet"]
    words += [] if "--skip-existing" in words else ["--overwrite"]
    start = time.perf_counter()
    child = subprocess.Popen(words, stdout=subprocess.DEVNULL, env=os.environ | environment)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - start, peak, usage.ru_utime + usage.ru_stime


def name_of(case):
    words = case.command.split()
    return " ".join(word for word in words if word != "-o" and not word.startswith("out/"))


def growth(folders, chosen):
    print("| Case | Processor, s | Peak MB |\n|---|---|---|")
    for cases_by_scale in zip(*chosen.values(), strict=True):
        runs = []
        for folder, case in zip(folders.values(), cases_by_scale, strict=True):
            with chdir(folder):
                if not runs or "--skip-existing" in case.command:
                    run_command(case.command)  # It may compile, or has the outputs yet to make.
                runs.append(run_command(case.command))
        times = " / ".join(f"{run[2]:.1f}" for run in runs)
        peaks = " / ".join(f"{run[1]:.0f}" for run in runs)
        print(f"| `{name_of(cases_by_scale[0])}` | {times} | {peaks} |", flush=True)


def first_runs(chosen):
    for verb, case in {case.command.split()[0]: case for case in reversed(chosen)}.items():
        with tempfile.TemporaryDirectory() as cache:
            first, later = (run_command(case.command, NUMBA_CACHE_DIR=cache)[0] for _ in range(2))
        print(f"| `{verb}` | {first:.1f} | {later:.2f} |", flush=True)


def measure(folders, chosen):
    # The commands go first: a child starts with its parent's peak memory.
    commands, calls = {}, {}
    for scale, folder in folders.items():
        with chdir(folder):
            for number, case in enumerate(chosen[scale]):
                # The first may compile, or has the outputs yet to make.
                repeats = 1 + (scale == SCALES[0] or "--skip-existing" in case.command)
                commands[number, scale] = min(run_command(case.command) for _ in range(repeats))
    import peers

    import quantize

    for scale, folder in folders.items():
        with chdir(folder):
            for number, case in enumerate(chosen[scale]):
                calls[number, scale] = [
                    min(
                        seconds(lambda code=code: eval(code, {"q": quantize, "peers": peers}))
                        for _ in range(1 + (scale == SCALES[0]))
                    )
                    for code in (case.library, case.peer)
                    if code
                ]
    return commands, calls


def print_table(chosen, commands, calls):
    def lead(number):
        pairs = [calls[number, scale] for scale in SCALES]
        return min(pair[1] / pair[0] if pair else float("inf") for pair in pairs)

    print(
        "| Case | Command, s | Peak MB | Library, s | Peer, s | Lead |\n|---|---|---|---|---|---|"
    )
    for number in sorted(range(len(chosen)), key=lead):
        cells = [
            [f"{commands[number, s][0]:.2f}" for s in SCALES],
            [f"{commands[number, s][1]:.0f}" for s in SCALES],
        ]
        pairs = [calls[number, scale] for scale in SCALES if calls[number, scale]]
        cells += [[f"{pair[side]:.2f}" for pair in pairs] for side in (0, 1)]
        cells.append([f"{theirs / ours:.1f}" for ours, theirs in pairs])
        print(f"| `{name_of(chosen[number])}` | {' | '.join(' / '.join(cell) for cell in cells)} |")


def main(arguments):
    words = [word for word in arguments if word not in ("--first-run", "--growth")] or [""]
    chosen = {s: [c for c in cases(s) if any(w in c.command for w in words)] for s in SCALES}
    with tempfile.TemporaryDirectory() as scratch:
        folders = {scale: Path(scratch, str(scale)) for scale in SCALES}
        for scale, folder in folders.items():
            folder.mkdir()
            maker = Path(__file__).absolute().with_name("make_inputs.py")
            subprocess.run([sys.executable, maker, str(scale)], cwd=folder, check=True)
            if "--first-run" in arguments:
                with chdir(folder):
                    return first_runs(chosen[scale])
        if "--growth" in arguments:
            return growth(folders, chosen)
        print_table(chosen[SCALES[0]], *measure(folders, chosen))


if __name__ == "__main__":
    main(sys.argv[1:])
