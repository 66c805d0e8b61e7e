/*
 * usage: probe_hits COUNT
 * Calls handle() for a tracer to probe, in turn with a twin that it probes itself with a BPF
 * program that does nothing. Writes the CPU nanoseconds of one call of each to the file "cost".
 */
#include <bpf/bpf.h>
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define TURN 1000

extern const char __executable_start[];

/* It begins with a push, which the kernel emulates: a probe is cheapest there. */
#define DEFINE_PROBED(name)                                                                        \
	static __attribute__((noipa)) int name(int id, long size, unsigned int flags, long offset) \
	{                                                                                          \
		__asm__ volatile("" ::: "rbx");                                                    \
		return id + (int)size + (int)flags + (int)offset;                                  \
	}

DEFINE_PROBED(handle)
DEFINE_PROBED(twin)

static void attach_empty_program(void)
{
	const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					 { .code = BPF_JMP | BPF_EXIT } };
	int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", code, 2, NULL);
	FILE *type = fopen("/sys/bus/event_source/devices/uprobe/type", "re");
	char number[16];

	if (!type || !fgets(number, sizeof(number), type))
		err(1, "the kernel has no uprobes");
	fclose(type);

	struct perf_event_attr attributes = {
		.type = strtoul(number, NULL, 10),
		.size = sizeof(attributes),
		.uprobe_path = (unsigned long)"/proc/self/exe",
		.probe_offset = (const char *)twin - __executable_start,
	};
	int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);

	if (program < 0 || event < 0 || ioctl(event, PERF_EVENT_IOC_SET_BPF, program))
		err(1, "cannot attach a probe");
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double time_turn(__typeof__(handle) *function, long first)
{
	double start = now();

	for (long i = first; i < first + TURN; i++)
		function((int)i, 4096, 3, -i);
	return now() - start;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	double traced = 0, empty = 0;

	if (count < TURN || count % TURN)
		errx(2, "usage: probe_hits COUNT, a multiple of %d", TURN);
	attach_empty_program();
	for (long first = 0; first < count; first += TURN) {
		traced += time_turn(handle, first);
		empty += time_turn(twin, first);
	}

	FILE *file = fopen("cost", "we");

	return !file ||
	       fprintf(file, "%.1f %.1f\n", traced / (double)count, empty / (double)count) < 0 ||
	       fclose(file);
}
