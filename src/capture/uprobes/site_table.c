#include "capture/uprobes/site_table.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "capture/process/own_tasks.h"

static size_t size_for(size_t capacity)
{
	return sizeof(struct site_table) + capacity * sizeof(struct armed_site);
}

struct site_table *site_table_new(size_t capacity)
{
	struct site_table *table = map_shared(size_for(capacity));

	if (table)
		table->capacity = capacity;
	return table;
}

void site_table_free(struct site_table *table)
{
	if (table)
		munmap(table, size_for(table->capacity));
}

void read_around(int fd, u64 offset, u8 around[2 * SITE_MARGIN])
{
	size_t before = MIN(offset, SITE_MARGIN);

	memset(around, 0, 2 * (size_t)SITE_MARGIN);
	(void)!pread(fd, around + SITE_MARGIN - before, before + SITE_MARGIN,
		     (off_t)(offset - before));
}

bool site_table_add(struct site_table *table, struct armed_site site, int fd)
{
	if (table->count == table->capacity)
		return false;
	read_around(fd, site.offset, site.around);
	table->sites[table->count] = site;
	__atomic_store_n(&table->count, table->count + 1, __ATOMIC_RELEASE);
	return true;
}

void site_table_remove_file(struct site_table *table, u32 file)
{
	for (size_t i = 0; i < table->count; i++) {
		if (table->sites[i].file == file)
			__atomic_store_n(&table->sites[i].file, 0, __ATOMIC_RELEASE);
	}
}
