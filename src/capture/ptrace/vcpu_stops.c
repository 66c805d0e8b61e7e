#include "capture/ptrace/vcpu_stops.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"
#include "capture/ptrace/steps.h"
#include "capture/records.h"

#define COMPAT_IOCTL 54

struct vcpu_source {
	struct source source;
	enum vcpu_detail detail;
	u32 data_limit;
};

static bool is_kvm_run(const struct entry_record *call)
{
	return call->number == (call->abi == ABI_COMPAT ? COMPAT_IOCTL : SYS_ioctl) &&
	       (u32)call->args[1] == VCPU_RUN_REQUEST;
}

static bool read_vcpu_number(const char *link, uint64_t *number)
{
	char name[64] = "";
	const char *digits = readlink(link, name, sizeof(name) - 1) > 0
				     ? after_prefix(name, "anon_inode:kvm-vcpu:")
				     : NULL;

	return digits && parse_unsigned(digits, UINT32_MAX, number);
}

/*
 * Returns a copy of the descriptor if it is a vCPU's, or -1. The program's own mapping would not
 * do, as those of two machines' vCPUs look alike in /proc.
 */
static int open_vcpu(pid_t pid, int descriptor, uint64_t *number)
{
	int process = (int)syscall(SYS_pidfd_open, pid, 0);
	int copy = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, descriptor, 0);
	char link[64];

	if (process >= 0)
		close(process);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", copy);
	if (copy < 0 || read_vcpu_number(link, number))
		return copy;
	close(copy);
	return -1;
}

/* The data of port I/O is in the second page, which only x86 has. */
static size_t port_data_size(const struct vcpu_state *state, size_t page_size)
{
	if (MACHINE_ARM64 || state->exit_reason != VCPU_EXIT_IO ||
	    state->io.data_offset != page_size)
		return 0;
	return MIN((u64)state->io.size * state->io.count, page_size);
}

static void add_state(const struct vcpu_source *vcpus, int vcpu, u64 number, struct buffer *records)
{
	size_t page_size = getpagesize();
	u8 *shared = mmap(NULL, 2 * page_size, PROT_READ, MAP_SHARED, vcpu, 0);

	if (shared == MAP_FAILED)
		return;

	struct vcpu_state state = *(struct vcpu_state *)shared;
	size_t size = MIN(port_data_size(&state, page_size), vcpus->data_limit);

	buffer_add(records, &(struct piece){ number, sizeof(state) + size, PIECE_VCPU },
		   sizeof(struct piece));
	buffer_add(records, &state, sizeof(state));
	buffer_add(records, shared + page_size, size);
	buffer_repeat(records, 0, -size % 8);
	munmap(shared, 2 * page_size);
}

static void watch(struct source *source, const struct stop *stop, struct buffer *records)
{
	const struct vcpu_source *vcpus = container_of(source, struct vcpu_source, source);
	bool is_exit = stop->task->head.kind == RECORD_CALL_EXIT;
	uint64_t number;

	if (!stop->call || stop->record < 0 || !is_kvm_run(stop->call) ||
	    (is_exit ? stop->result < 0 : vcpus->detail != VCPU_STATE))
		return;

	int vcpu = open_vcpu((pid_t)stop->task->head.pid, (int)stop->call->args[0], &number);

	if (vcpu < 0)
		return;
	add_state(vcpus, vcpu, number, records);
	end_record(records, stop->record);
	close(vcpu);
}

static void free_source(struct source *source)
{
	free(container_of(source, struct vcpu_source, source));
}

struct source *vcpu_source_new(enum vcpu_detail detail, u32 data_limit)
{
	static const struct ptrace_steps steps = { .watch = watch };
	struct vcpu_source *vcpus = allocate(1, sizeof(*vcpus));

	*vcpus = (struct vcpu_source){ { .ptrace = &steps, .free = free_source },
				       detail,
				       detail == VCPU_STATE ? data_limit : 0 };
	return &vcpus->source;
}
