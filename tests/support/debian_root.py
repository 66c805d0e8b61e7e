"""A minimal Debian in a folder, from this machine's mirror, and commands that run in it."""

import re
import shutil
import subprocess
from pathlib import Path

from .locations import CACHE, TESTS

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# The root's apt must reach the mirror, and judge its dates, as this machine's does.
APT_SETTINGS = r"^Acquire::(?:https?::|Check-).*"
NETWORK_FILES = ["/etc/hosts", "/etc/apt/mirrors"]
DPKG_OPTIONS = ["force-unsafe-io", "path-exclude=/usr/share/doc/*",
                "path-exclude=/usr/share/locale/*"]
ENVIRONMENT = ["PATH=/usr/sbin:/usr/bin", "HOME=/root", "LANG=C.UTF-8"]
PRIVATE_MOUNTS = ["unshare", "--mount", "--propagation=private"]
ENTER = """
root=$1 checkout=$2 downloads=$3
shift 3
mount --bind "$root" "$root"
mount --bind -o ro "$checkout" "$root/spoor"
mount --bind "$downloads" "$root/var/cache/apt/archives"
for folder in /dev /proc /sys; do
    mount --rbind $folder "$root$folder"
done
# As the namespace's root too, so that the kernel's paths are those that programs use.
cd "$root"
mount --move . /
exec chroot . env --ignore-environment --chdir=/root "$@"
"""


def output_of(*command):
    result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True, errors="replace")
    assert result.returncode == 0, result.stdout[-6000:]
    return result.stdout


def debian_mirror():
    mirrors = output_of("apt-get", "indextargets", "--format=$(REPO_URI)", "Label: Debian").split()
    assert mirrors, "apt knows no mirror of Debian; run apt-get update"
    return mirrors[0]


class DebianRoot:
    """Has only apt and what Debian calls essential. It sees the checkout, read-only, in /spoor."""

    def __init__(self, suite, folder):
        self.folder = folder
        self.downloads = CACHE / "packages" / suite
        self.downloads.mkdir(parents=True, exist_ok=True)
        settings = re.findall(APT_SETTINGS, output_of("apt-config", "dump"), re.MULTILINE)
        output_of(*PRIVATE_MOUNTS, "mmdebstrap", "--mode=root", "--variant=apt",
                  *(f"--aptopt={setting}" for setting in settings),
                  *(f"--dpkgopt={option}" for option in DPKG_OPTIONS),
                  suite, folder, f"deb [signed-by={KEYRING}] {debian_mirror()} {suite} main")
        for path in filter(Path.exists, map(Path, NETWORK_FILES)):
            output_of("cp", "--recursive", "--dereference", "--parents", path, folder)
        (folder / "spoor").mkdir()

    def run(self, *command):
        """Returns standard output and error together."""
        return output_of(*self.entering(command))

    def run_in_guest(self, kernel_package, *command):
        """The root is read-only there; /dev/shm is not."""
        kernel = subprocess.check_output([TESTS / "guest/fetch-kernel", kernel_package,
                                          CACHE / "kernels"], text=True).strip()
        shares = (word for path in self.mounted() for word in ("--share", path))
        return output_of(TESTS / "guest/run", *shares, kernel, *self.entering(command))

    def mounted(self):
        return self.folder, TESTS.parent, self.downloads

    def entering(self, command):
        return [*PRIVATE_MOUNTS, "sh", "-euc", ENTER, "sh", *self.mounted(), *ENVIRONMENT, *command]

    def write(self, name, text):
        (self.folder / "root" / name).write_text(text)

    def remove(self):
        shutil.rmtree(self.folder)
