"""Asks the C compiler for constants, offsets and sizes, as each ABI's headers have them."""

import hashlib
import platform
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .syntax import Descriptions
from .tokens import Place

STAND_IN = 8
SHARED_HEADERS = ("asm-generic", "linux", "misc", "mtd", "rdma", "scsi", "sound", "video", "xen")


@dataclass(frozen=True)
class Abi:
    name: str
    target: str
    long_size: int
    family: str

    def header_options(self) -> list[str]:
        """Another architecture's headers are where cross compilers keep them."""
        machine = platform.machine()
        if machine == ("x86_64" if self.family == "x86" else "aarch64"):
            return ["-isystem", f"/usr/include/{machine}-linux-gnu", "-idirafter", "/usr/include"]
        folder = Path("/usr", self.target, "include")
        if not (folder / "sys").is_dir():
            raise CompilerError(f"the C library's headers for {self.name} are not in {folder}; "
                                "scripts/install-packages installs them")
        return ["-isystem", str(folder)]


ABIS = (Abi("x86_64", "x86_64-linux-gnu", 8, "x86"), Abi("i386", "i686-linux-gnu", 4, "x86"),
        Abi("arm64", "aarch64-linux-gnu", 8, "arm64"))


class CompilerError(Exception):
    pass


class Compiler:
    """A question gets a stand-in until answer() has run; the asker then starts over."""

    def __init__(self, clang: str, descriptions: Descriptions, headers: Path, cache: Path) -> None:
        self.command = [clang, "-I", str(headers), "-I", str(cache / "shared")]
        self.includes = descriptions.includes
        self.families = descriptions.families
        self.cache = cache
        self.headers = "".join(path.read_text() for path in sorted(headers.glob("*.h")))
        self.answers: dict[tuple[Abi, str, str], int] = {}
        self.open: dict[tuple[Abi, str], dict[str, int]] = {}

    def ask(self, abi: Abi, place: Place, question: str) -> int:
        family = self.families.get(place.file, abi.family)
        if family != abi.family:
            abi = next(other for other in ABIS if other.family == family)
        answer = self.answers.get((abi, place.file, question))
        if answer is None:
            self.open.setdefault((abi, place.file), {}).setdefault(question, place.line)
            return STAND_IN
        return answer

    def link_shared_headers(self) -> None:
        """The kernel's portable headers are this system's for every ABI, so that names agree."""
        shared = self.cache / "shared"
        shared.mkdir(parents=True, exist_ok=True)
        for name in SHARED_HEADERS:
            if not (shared / name).is_symlink():
                (shared / name).symlink_to(Path("/usr/include", name))

    def answer(self) -> None:
        self.link_shared_headers()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda key: self.answer_file(*key), self.open))
        self.open.clear()

    def answer_file(self, abi: Abi, file: str) -> None:
        questions = self.open[abi, file]
        lines = [f"#{include}" for include in self.includes[file]]
        lines.append("const long long answers[] = {")
        for question, line in questions.items():
            lines += [f'#line {line} "{file}"', f"(long long)({question}),"]
        values = self.compile(abi, "\n".join([*lines, "1 };\n"]))
        for question, value in zip(questions, values):
            self.answers[abi, file, question] = value

    def compile(self, abi: Abi, source: str) -> list[int]:
        key = hashlib.sha256((abi.name + self.headers + source).encode()).hexdigest()
        cached = self.cache / key
        if not cached.exists():
            command = [*self.command, f"--target={abi.target}", *abi.header_options(),
                       "-nostdlibinc", "-D_GNU_SOURCE", "-w", "-S", "-emit-llvm",
                       "-fno-caret-diagnostics", "-o", "-", "-x", "c", "-"]
            run = subprocess.run(command, input=source, text=True, capture_output=True)
            array = re.search(r"^@answers = .*? x i64\] \[(.*)\]", run.stdout, re.MULTILINE)
            if not array:
                raise CompilerError(f"for {abi.name}:\n{run.stderr}")
            cached.write_text(array[1].replace("i64 ", ""))
        # A constant that is a cast pointer, such as SIG_IGN, keeps its cast round the number.
        return [int(re.findall(r"(?<!\w)-?\d+", item)[0])
                for item in cached.read_text().split(", ")]
