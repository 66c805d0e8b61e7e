/*
 * Until its input ends, one thread reads a BPF map, and a real-time one preempts it to make page
 * faults. With full preemption, the kernel then skips every BPF program on those faults.
 */
#include <linux/bpf.h>
#include <stdint.h>

#include "support.h"

static char value[1 << 20];

static void *fault_now_and_then(void *unused)
{
	char *page = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(!pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 }));
	announce("ready");
	for (; !usleep(1000); madvise(page, PAGE, MADV_DONTNEED))
		*(volatile char *)page = 1;
	return unused;
}

static void *read_map(void *unused)
{
	uint32_t key = 0;
	union bpf_attr map = { .map_type = BPF_MAP_TYPE_ARRAY,
			       .key_size = sizeof(key),
			       .value_size = sizeof(value),
			       .max_entries = 1 };
	static union bpf_attr lookup;

	lookup.map_fd = syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof(map));
	lookup.key = (uintptr_t)&key;
	lookup.value = (uintptr_t)value;
	for (;;)
		REQUIRE(!syscall(SYS_bpf, BPF_MAP_LOOKUP_ELEM, &lookup, sizeof(lookup)));
	return unused;
}

int main(void)
{
	start_thread(read_map, NULL);
	start_thread(fault_now_and_then, NULL);
	return getchar() != EOF;
}
