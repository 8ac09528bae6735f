"""Check that a Dask cluster writes the bytes of a local run: same_on_dask.py [WORD...].

It starts a scheduler and two workers on loopback, each a process in a folder of its own, and runs
the benchmark's commands that take --scheduler both ways. Words choose commands that hold one.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cases import cases

VERBS = ("segment", "compress", "classify", "change")


@contextmanager
def cluster(folder):
    """The scheduler's address."""
    with ExitStack() as stack:

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1"]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command += ["--scheduler-file", Path(folder, "scheduler.json")]
            process = subprocess.Popen(
                command, cwd=tempfile.mkdtemp(dir=folder), stderr=subprocess.DEVNULL
            )
            stack.callback(process.wait)
            stack.callback(process.terminate)
            return process

        scheduler = start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny")
        while scheduler.poll() is None and not Path(folder, "scheduler.json").exists():
            time.sleep(0.5)
        time.sleep(0.5)  # It writes the file in place.
        yield json.loads(Path(folder, "scheduler.json").read_text())["address"]


def outcome(command, folder, *more):
    """What a command prints and writes."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    words = [sys.executable, "-m", "quantize", *command.split(), "--json", *more]
    printed = subprocess.run(words, cwd=folder, capture_output=True)
    if printed.returncode:
        sys.exit(f"failed: {command} {' '.join(more)}\n{printed.stderr.decode()}")
    files = (path for path in (folder / "out").rglob("*") if path.is_file())
    return {"--json": printed.stdout} | {str(p.relative_to(folder)): p.read_bytes() for p in files}


def main(words):
    commands = [case.command for case in cases(1) if case.command.startswith(VERBS)]
    with tempfile.TemporaryDirectory() as scratch, cluster(scratch) as address:
        folder, differing = Path(scratch), 0
        maker = Path(__file__).absolute().with_name("make_inputs.py")
        subprocess.run([sys.executable, maker, "1"], cwd=folder, check=True)
        for command in (each for each in commands if any(word in each for word in words)):
            # Small windows give both workers a part of each scene.
            command += " --window 200" * command.startswith(("classify", "change"))
            here, there = outcome(command, folder), outcome(command, folder, "--scheduler", address)
            names = [name for name in here | there if here.get(name) != there.get(name)]
            print(f"DIFFERS in {names}" if names else f"same ({len(here)})", command, flush=True)
            differing += bool(names)
    return differing


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or [""]))
