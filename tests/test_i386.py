"""32-bit calls get their own table and layouts."""

import re

from support.programs import program


def test_32_bit_program(spoor):
    lines = spoor.trace(program("compat_i386")).lines
    start = lines.index('open("file", O_RDWR|O_CREAT|O_LARGEFILE, 0600) = 3')
    assert lines[start + 1:start + 7] == [
        'writev(3, [{iov_base="ab", iov_len=2}, {iov_base="cde", iov_len=3}], 2) = 5',
        f'pwrite64(3, "x", 1, {2**32 + 5}) = 1',
        "nanosleep({tv_sec=0, tv_nsec=1000}, NULL) = 0",
        "socketpair(AF_UNIX, SOCK_STREAM, 0, [4, 5]) = 0",
        "lseek(-1, -2, SEEK_CUR) = -1 EBADF (Bad file descriptor)",
        'execve("/bin/true", ["true", "32"], NULL) = 0',
    ]
    assert lines[-2:] == ["exit_group(0) = ?", "+++ exited with 0 +++"]


def test_filters_know_what_socketcall_stands_for(spoor):
    assert spoor.trace("-qq", "-e", "socketpair", program("compat_i386")).lines == [
        "socketpair(AF_UNIX, SOCK_STREAM, 0, [4, 5]) = 0"]


def test_int_0x80_from_64_bit_code(spoor):
    *_, opened, pid, back, _, _ = spoor.trace(program("int_0x80")).lines
    assert opened == 'open("nope32", O_RDONLY) = -1 ENOENT (No such file or directory)'
    assert re.fullmatch(r"getpid\(\) = \d+", pid)
    assert back.startswith('access("nope64", F_OK)')


def test_json_and_counts_name_the_abi(spoor):
    assert spoor.trace("--json", program("int_0x80")).calls("open")[0]["abi"] == "i386"
    _, table = spoor.trace("-c", program("int_0x80")).text.split("for 32 bit mode:\n")
    assert sorted(re.findall(r" 1 +(\w+)$", table, re.MULTILINE)) == ["getpid", "open", "total"]
