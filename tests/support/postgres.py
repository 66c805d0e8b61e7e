"""A PostgreSQL server with no network."""

import contextlib
import glob
import shutil
import tempfile
from pathlib import Path

from support import processes


class Postgres:
    def __init__(self, start, home):
        self._programs = Path(sorted(glob.glob("/usr/lib/postgresql/*/bin"))[-1])
        self._home = home
        self._owner = {"user": "nobody", "cwd": home}
        shutil.chown(home, "nobody")
        processes.run([self._programs / "initdb", "--no-sync", "--no-locale", "data"],
                      **self._owner)
        self.server = start(self._programs / "postgres", "-D", "data", "-F", "-k", home, "-h", "",
                            "-B", "256", **self._owner)
        processes.wait_until(lambda: self.query("select 1").returncode == 0, "the server answers")

    def run(self, client, *arguments):
        return processes.run([self._programs / client, "-h", self._home, *arguments, "postgres"],
                             **self._owner)

    def query(self, text):
        return self.run("psql", "-c", text)


@contextlib.contextmanager
def running_postgres(start):
    with tempfile.TemporaryDirectory() as home:
        postgres = Postgres(start, home)
        yield postgres
        postgres.server.terminate()
        processes.finish(postgres.server)
