/* Random mappings, unmappings and forks, against a table of pages. */
#include "stack/processes.h"

#include <string.h>

#include "check.h"

#define PAGES 64
#define PIDS 4

int main(void)
{
	struct processes processes = { 0 };
	struct object object = { 0 };
	u64 labels[PIDS][PAGES] = { 0 };

	for (u64 label = 1; label < 20000; label++) {
		u32 pid = random_below(PIDS), other = random_below(PIDS);
		u64 start = random_below(PAGES), end = start + random_below(PAGES - start + 1) / 2;

		if (!random_below(20)) {
			processes_fork(&processes, other, pid);
			memmove(labels[pid], labels[other], sizeof(labels[pid]));
		} else if (!random_below(50)) {
			processes_remove(&processes, pid);
			memset(labels[pid], 0, sizeof(labels[pid]));
		}

		struct process *process = processes_get(&processes, pid);
		bool unmaps = !random_below(4);

		if (unmaps)
			process_unmap(process, start, end);
		else
			process_map(process, start, end, label, &object);
		for (u64 page = 0; page < PAGES; page++) {
			const struct code_mapping *mapping = process_mapping_at(process, page);

			if (page >= start && page < end)
				labels[pid][page] = unmaps ? 0 : label;
			CHECK((mapping ? mapping->offset : 0) == labels[pid][page]);
		}
	}
	processes_free(&processes);
	CHECK(!object.users);
	return 0;
}
