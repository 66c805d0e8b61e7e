#include "capture/uprobes/semaphores.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/scoped.h"
#include "capture/uprobes/restore.h"

struct recount {
	const struct site_table *table;
	struct process_images process;
	const struct image *copy; /* among the process's */
	int memory;
};

/* In the nearest mapping that has the offset. Data follows the copy, and code precedes it. */
static u64 address_beside_copy(const struct recount *recount, u64 offset, bool is_data)
{
	const struct image *items = recount->process.items;

	for (size_t i = recount->copy - items; i < recount->process.count; i += is_data ? 1 : -1) {
		u64 address = image_address_of(&items[i], offset);

		if (address && items[i].id.inode == recount->copy->id.inode &&
		    items[i].is_private &&
		    (is_data ? items[i].is_writable : items[i].is_executable))
			return address;
	}
	return 0;
}

/* Probes on one instruction share a breakpoint, which counts once. */
static bool is_repeated(const struct site_table *table, const struct armed_site *site)
{
	for (const struct armed_site *other = table->sites; other < site; other++) {
		if (other->file == site->file && other->offset == site->offset && other->semaphore)
			return true;
	}
	return false;
}

static u16 count_breakpoints(const struct recount *recount, const struct armed_site *like)
{
	u16 count = 0;

	FOR_EACH_SITE (recount->table, site) {
		if (site->file != like->file || site->semaphore != like->semaphore ||
		    is_repeated(recount->table, site))
			continue;

		u64 address = address_beside_copy(recount, site->offset, false);

		count += address && has_breakpoint_at(recount->memory, address, site);
	}
	return count;
}

static void recount_one(const struct recount *recount, const struct armed_site *site)
{
	u64 address = address_beside_copy(recount, site->semaphore, true);
	u16 count;

	if (!address || pread(recount->memory, &count, sizeof(count), (off_t)address) <= 0 || count)
		return;
	count = count_breakpoints(recount, site);
	if (count)
		(void)!pwrite(recount->memory, &count, sizeof(count), (off_t)address);
}

static bool has_semaphore_in(const struct image *image, const struct armed_site *site)
{
	return site->semaphore && site->node == image->id.node &&
	       image_address_of(image, site->semaphore);
}

static void recount_all(const struct site_table *table, const struct image *copy)
{
	SCOPED_FD int memory = open_memory(copy->tid, O_RDWR);
	struct recount recount = { table, process_images_of(copy->tid), .memory = memory };

	FOR_EACH_IMAGE (image, &recount.process) {
		if (image->start <= copy->start && copy->start < image->end)
			recount.copy = image;
	}
	FOR_EACH_SITE (table, site) {
		if (recount.copy && has_semaphore_in(copy, site))
			recount_one(&recount, site);
	}
	process_images_free(&recount.process);
}

void recount_semaphores(const struct site_table *table, const struct image *copy)
{
	FOR_EACH_SITE (table, site) {
		if (has_semaphore_in(copy, site))
			return recount_all(table, copy);
	}
}
