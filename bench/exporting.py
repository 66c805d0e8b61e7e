"""Exports a million events, and opens the page in headless Chromium."""

import os
import re
import signal
import statistics
import subprocess
import tempfile
import threading
from pathlib import Path

import table
import tracers
import workloads
from comparison import compare

OPENING_SECONDS = 3
PATIENCE_SECONDS = 30
FILES = {"html": "trace.html", "chrome": "trace.json", "folded": "trace.folded"}


def seconds_to_show(page: Path, view: str) -> float:
    """Return the page's own time from the start of its loading until the view is drawn."""
    chromium = tracers.locate("chromium", "run scripts/install-packages test")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile, subprocess.Popen(
            [chromium, "--headless", "--no-sandbox", "--disable-gpu", "--enable-logging=stderr",
             "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1600,900",
             f"--user-data-dir={profile}", f"{page.absolute().as_uri()}#{view}"],
            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
            start_new_session=True) as browser:
        watchdog = threading.Timer(PATIENCE_SECONDS, os.killpg, [browser.pid, signal.SIGKILL])
        watchdog.start()
        try:
            for line in browser.stderr or ():
                if shown := re.search(rf"{view} shown after (\d+) ms", line):
                    return int(shown[1]) / 1000
        finally:
            watchdog.cancel()
            os.killpg(browser.pid, signal.SIGKILL)
    raise tracers.BenchmarkError(f"the page did not show its {view}")


def report(repetitions: int) -> None:
    spoor = tracers.find_spoor().prefix[0]
    work = workloads.dd(500_000).command
    print(" ".join(work))
    workloads.timed_run([spoor, "record", *work])
    compare({name: [spoor, "export", "-o", file] for name, file in FILES.items()}, repetitions)
    print(" ", ", ".join(f"{file} {os.path.getsize(file) / 1e6:.1f} MB" for file in FILES.values()))
    for view in "summary", "timeline":
        seconds = statistics.median(seconds_to_show(Path(FILES["html"]), view)
                                    for _ in range(repetitions))
        table.add_figure(f"the exported page of 1,000,000 events shows its {view}",
                         f"{seconds:.1f} s", f"{OPENING_SECONDS} s", seconds < OPENING_SECONDS)
    for file in FILES.values():
        os.unlink(file)
