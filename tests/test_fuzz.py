"""A short run of each fuzz target, which is the same every time. tests/fuzz/run makes long ones."""

import pytest

from support import fuzz_seeds, fuzzing, processes
from support.locations import BUILD

pytestmark = [pytest.mark.host_only, pytest.mark.unsanitized]

FOLDER = BUILD / "fuzz"
RUNS = {"calls": 10000, "go": 2000, "marks": 3000, "probe": 2000}
USUAL_RUNS = 600


@pytest.fixture(scope="module", autouse=True)
def fuzzer():
    fuzzing.build(FOLDER, "-O0")


@pytest.mark.parametrize("target", fuzz_seeds.MAKERS)
def test_no_input_upsets(target, tmp_path):
    runs = RUNS.get(target, USUAL_RUNS)
    fuzzing.furnish(tmp_path, FOLDER)
    fuzzing.write_corpus(tmp_path / "corpus", fuzz_seeds.seeds(target))
    # Comparisons of pointers would steer the mutations, and addresses differ from run to run.
    result = processes.run(fuzzing.command(FOLDER, target, "-seed=1", f"-runs={runs}", "-use_cmp=0",
                                           "corpus"))
    assert result.returncode == 0, result.stderr
    assert f"Done {runs} runs" in result.stderr
