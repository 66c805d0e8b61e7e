"""What the tests of tampering share between processors."""

import re

# The arguments for either tracer, and then those for programs/tampered.c.
CASES = {
    "error": ("-e inject=chdir:error=ENOSPC:when=3", ""),
    "retval": ("-e inject=chdir,getcwd:retval=0x6:when=1..5+2", ""),
    "fault": ("--fault=chdir:when=2+3 -e fault=getcwd:error=4095", ""),
    "last": ("-e inject=chdir:error=1 -e inject=chdir:delay_exit=0:when=5+", ""),
    "path": ("-P odd -e inject=chdir:error=eio:when=2", ""),
    "signal": ("-e inject=chdir:signal=USR1:error=EINTR:when=2..3", ""),
    "poke": ("-e inject=chdir:poke_enter=@arg1=2e00:poke_exit=@arg1=4142:when=2 "
             "-e inject=getcwd:retval=3:poke_exit=@arg1=2f7800:delay_enter=1ms", ""),
    "family": ("-f -e signal=none -e inject=chdir:error=EIO:when=2", "family"),
    "children": ("-e signal=none -e inject=chdir:error=EIO:when=2", "family"),
    "substitute": ("-e inject=chdir:retval=7:syscall=gettid", "sandbox"),
    "filtered": ("-f --seccomp-bpf -e inject=chdir:error=EIO:syscall=getpid:when=4+", ""),
}
TRACED = "-qq -e trace=chdir,getcwd"


def comparable(trace):
    """What the program saw, and the trace without pids and addresses."""
    return trace.stdout, [re.sub(r"^\d+ +|(?<=\()0x\w+", "", line) for line in trace.lines]
