/*
 * Usage: spins PID
 *
 * Reports threads that spin in the kernel, among the children that PID starts from now on. Such a
 * thread has the same user registers in one sample of its CPU time after another, and never sleeps
 * in between. Waiting for a CPU adds no samples, and a paused machine adds only one.
 *
 * Prints "PID TID START END LENGTH" in nanoseconds, again and again as a spin goes on.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PERIOD 4000000
#define FEWEST_SAMPLES 5
#define REGISTERS 0xff01ff /* ax to ip, and r8 to r15 */
#define RING_SIZE (2 << 20)
#define THREAD_SLOTS 4096

struct record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t time;
	uint64_t abi; /* only samples have the rest */
	uint64_t registers[__builtin_popcount(REGISTERS)];
};

static struct spin {
	struct record first;
	long samples;
} spins[THREAD_SLOTS];

static struct record *records;
static size_t count, room;

static struct perf_event_mmap_page *open_ring(int pid, int cpu)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER,
		.sample_regs_user = REGISTERS,
		.sample_id_all = 1,
		.inherit = 1,
		.context_switch = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, 0);
	void *ring = fd < 0 ? MAP_FAILED
			    : mmap(NULL, getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE,
				   MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED)
		err(1, "cannot sample process %d on CPU %d", pid, cpu);
	return ring;
}

static void copy_out(const struct perf_event_mmap_page *ring, void *to, size_t size)
{
	const char *data = (const char *)ring + ring->data_offset;

	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = data[(ring->data_tail + i) % RING_SIZE];
}

static void drain(struct perf_event_mmap_page *ring)
{
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);

	while (ring->data_tail < head) {
		struct record record = { 0 };

		copy_out(ring, &record, sizeof(record.header));
		if (record.header.size <= sizeof(record))
			copy_out(ring, &record, record.header.size);
		if (count == room)
			records = reallocarray(records, room += 4096, sizeof(record));
		records[count++] = record;
		__atomic_store_n(&ring->data_tail, ring->data_tail + record.header.size,
				 __ATOMIC_RELEASE);
	}
}

static int by_time(const void *left, const void *right)
{
	const struct record *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

static void follow(const struct record *record)
{
	struct spin *spin = &spins[record->tid % THREAD_SLOTS];
	int misc = record->header.misc;

	if (record->header.type == PERF_RECORD_LOST)
		memset(spins, 0, sizeof(spins));
	if (record->header.type == PERF_RECORD_SWITCH && misc & PERF_RECORD_MISC_SWITCH_OUT &&
	    !(misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT))
		spin->samples = 0;
	if (record->header.type != PERF_RECORD_SAMPLE)
		return;
	if (!spin->samples || spin->first.tid != record->tid ||
	    (misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL ||
	    memcmp(spin->first.registers, record->registers, sizeof(record->registers)))
		*spin = (struct spin){ *record };
	if (++spin->samples >= FEWEST_SAMPLES)
		printf("%u %u %lu %lu %ld\n", record->pid, record->tid, spin->first.time,
		       record->time, (spin->samples - 1) * PERIOD);
}

int main(int, char **argv)
{
	int cpus = sysconf(_SC_NPROCESSORS_ONLN);
	struct perf_event_mmap_page *rings[cpus];

	for (int cpu = 0; cpu < cpus; cpu++)
		rings[cpu] = open_ring(atoi(argv[1]), cpu);
	puts("ready");
	while (!fflush(stdout)) {
		usleep(20000);
		count = 0;
		for (int cpu = 0; cpu < cpus; cpu++)
			drain(rings[cpu]);
		qsort(records, count, sizeof(*records), by_time);
		for (size_t i = 0; i < count; i++)
			follow(&records[i]);
	}
	return 1;
}
