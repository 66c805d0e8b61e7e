#include "capture/bpf/cpus.h"

#include <bpf/bpf.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "abi/ring.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/scoped.h"

/* Reading a per-CPU map overwrites one value for each. */
u32 possible_cpu_count(void)
{
	SCOPED_FD int map =
		bpf_map_create(BPF_MAP_TYPE_PERCPU_ARRAY, NULL, sizeof(u32), sizeof(u64), 1, NULL);
	SCOPED_MEMORY u64 *values = allocate(CPU_LIMIT, sizeof(*values));
	u32 count = 0;

	memset(values, 0xff, CPU_LIMIT * sizeof(*values));
	if (map >= 0)
		bpf_map_lookup_elem(map, &count, values);
	while (count < CPU_LIMIT && !values[count])
		count++;
	return count;
}

u32 online_cpu_count(void)
{
	cpu_set_t allowed[CPU_LIMIT / CPU_SETSIZE] = { 0 };

	sched_getaffinity(0, sizeof(allowed), allowed);

	long count = CPU_COUNT_S(sizeof(allowed), allowed), listed = sysconf(_SC_NPROCESSORS_ONLN);

	return MAX(MAX(count, listed), 1);
}

bool cpu_is_online(u32 cpu)
{
	SCOPED_MEMORY char *text = read_file(NULL, "/sys/devices/system/cpu/cpu%u/online", cpu);

	return text && *text == '1';
}
