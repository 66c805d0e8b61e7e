"""A file on an overlay, as in any container, goes by the path that its user knows."""

import shutil
from pathlib import Path

from support.programs import program

# A guest's own files cannot be an overlay's upper layer.
ON_OVERLAY = ["unshare", "--mount", "sh", "-ec", """
    mount -t tmpfs x layers
    mkdir -p layers/lower/bin layers/upper layers/work
    cp numbered_calls layers/lower/bin
    mount -t overlay -o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work x merged
    exec "$@"
    """, "sh"]


def test_faults_and_frames_have_the_users_path(spoor):
    shutil.copy(program("numbered_calls"), ".")
    for folder in "layers", "merged":
        Path(folder).mkdir()
    path = str(Path("merged/bin/numbered_calls").absolute())

    trace = spoor.trace("-k", "--json", "-e", "read,faults", path, wrapper=ON_OVERLAY)
    files = {event["args"].get("file") for event in trace.events if event["kind"] == "fault"}
    assert {file for file in files if file and "numbered_calls" in file} == {path}
    main, = [frame for frame in trace.calls("read")[-1]["stack"] if frame["symbol"] == "main"]
    assert main["object"] == path
