/*
 * usage: empty_hooks TRACEPOINT... -- COMMAND...
 * Runs a command while BPF programs that do nothing are attached: the least that any tracer on
 * these tracepoints can cost.
 */
#include <bpf/bpf.h>
#include <err.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void attach_empty_program(const char *tracepoint)
{
	const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					 { .code = BPF_JMP | BPF_EXIT } };
	int program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", code, 2, NULL);

	if (program < 0 || bpf_raw_tracepoint_open(tracepoint, program) < 0)
		err(1, "cannot attach to %s", tracepoint);
}

int main(int argc, char **argv)
{
	int next = 1, status = 1;

	while (next < argc && strcmp(argv[next], "--") != 0)
		attach_empty_program(argv[next++]);
	if (++next >= argc)
		errx(2, "usage: empty_hooks TRACEPOINT... -- COMMAND...");
	if (!fork()) {
		execvp(argv[next], argv + next);
		err(1, "cannot run %s", argv[next]);
	}
	wait(&status);
	return status != 0;
}
