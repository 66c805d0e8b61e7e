"""Fixtures for all tests, and the choice of which tests run on the host and which in a guest."""

import contextlib
import os

import pytest

pytest.register_assert_rewrite("support")

from support import arm64, locations, processes  # noqa: E402
from support.postgres import running_postgres  # noqa: E402
from support.tracer import Tracer  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--arm64", action="store_true", help="run the tests of the arm64 guest")
    parser.addoption("--alone", choices=["only", "none"], help="the tests that have this mark")
    parser.addoption("--share", metavar="I/N", default="0/1", help="run only every N-th test")
    parser.addoption("--sample", metavar="I/N",
                     help="the same, in place of --share, for tests that the host runs too")


def sample_of(items, config):
    """The marks for single guests are applied later, so all guests count alike."""
    def is_taken(position, item):
        own = item.get_closest_marker("guest_only")
        part, parts = map(int, (not own and config.getoption("--sample")
                                or config.getoption("--share")).split("/"))
        return position % parts == part % parts

    return [item for position, item in enumerate(items) if is_taken(position, item)
            or any(map(item.get_closest_marker, ["every_guest", "many_cpus"]))]


def is_possible_here(item):
    many = item.get_closest_marker("many_cpus")
    return ((not many or many.args[0] <= locations.POSSIBLE_CPUS)
            and ("VMLINUX" in os.environ or not item.get_closest_marker("vmlinux")))


def pytest_collection_modifyitems(config, items):
    elsewhere = "host_only" if locations.IN_GUEST else "guest_only"

    def runs_here(item):
        return (not item.get_closest_marker(elsewhere)
                and config.getoption("--alone") != ("none" if item.get_closest_marker("alone")
                                                    else "only")
                and bool(item.get_closest_marker("arm64")) == config.getoption("--arm64"))

    chosen = list(filter(is_possible_here, sample_of(filter(runs_here, items), config)))
    config.hook.pytest_deselected(items=list(set(items) - set(chosen)))
    items[:] = sorted(chosen, key=lambda item: bool(item.get_closest_marker("last")))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """In CI everything is installed, so a skip would hide a broken set-up."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure in CI: {report.longrepr}"


@pytest.fixture(autouse=True)
def fresh_directory(tmp_path, monkeypatch):
    """Every test, and all that it starts, runs in an empty directory."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def spoor(tmp_path_factory):
    return Tracer(locations.SPOOR, tmp_path_factory.mktemp("logs"))


@pytest.fixture
def strace(tmp_path_factory):
    executable = locations.reference_strace()
    if not executable:
        pytest.skip(locations.STRACE_MISSING)
    return Tracer(executable, tmp_path_factory.mktemp("logs"))


@pytest.fixture
def start():
    """Starts a command in the background. It is killed when the test ends."""
    with contextlib.ExitStack() as running:
        yield lambda *command, **options: running.enter_context(
            processes.started(command, **options))


@pytest.fixture
def postgres(start):
    with running_postgres(start) as running:
        yield running


@pytest.fixture(scope="session")
def arm64_folders(request, tmp_path_factory):
    modules = dict.fromkeys(item.module for item in request.session.items)
    return arm64.run_scripts(modules, tmp_path_factory.mktemp("exchange"))


@pytest.fixture(scope="module")
def guest(request, arm64_folders):
    """The folder in which the arm64 guest has run this module's script."""
    return arm64_folders[request.module.__name__]
