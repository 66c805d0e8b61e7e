#include "capture/uprobes/restore.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/scoped.h"

/* From Linux 6.18 on, the kernel may turn a breakpoint on a long nop into this. */
#define X86_CALL 0xe8

/* Returns 0 if the site is not in the image. */
static u64 address_in(const struct image *image, u64 node, const struct armed_site *site)
{
	return site->node == node ? image_address_of(image, site->offset) : 0;
}

u32 file_with_site_in(const struct site_table *table, u64 node, const struct image *image)
{
	FOR_EACH_SITE (table, site) {
		if (address_in(image, node, site))
			return site->file;
	}
	return 0;
}

bool has_breakpoint_at(int memory, u64 address, const struct armed_site *site)
{
	u8 bytes[BREAKPOINT_SIZE];

	return pread(memory, bytes, sizeof(bytes), (off_t)address) <= 0 ||
	       !memcmp(bytes, BREAKPOINT, sizeof(bytes)) ||
	       (*bytes == X86_CALL && site->around[SITE_MARGIN] != X86_CALL);
}

bool has_breakpoint_in(const struct site_table *table, u64 node, const struct image *image)
{
	SCOPED_FD int memory = open_memory(image->tid, O_RDONLY);

	FOR_EACH_SITE (table, site) {
		u64 address = address_in(image, node, site);

		if (address && has_breakpoint_at(memory, address, site))
			return true;
	}
	return false;
}

static bool shows_breakpoint(int memory, const struct image *image, u64 address,
			     const struct armed_site *site)
{
	size_t first = SITE_MARGIN - MIN(SITE_MARGIN, address - image->start);
	size_t end = SITE_MARGIN + MIN(SITE_MARGIN, image->end - address);
	u8 found[2 * SITE_MARGIN];

	if (pread(memory, found + first, end - first, (off_t)(address - SITE_MARGIN + first)) !=
		    (ssize_t)(end - first) ||
	    memcmp(found + SITE_MARGIN, BREAKPOINT, BREAKPOINT_SIZE) != 0)
		return false;
	while (first < end && byte_fits(found[first], site, first))
		first++;
	return first == end;
}

enum restoration failure_to_open(void)
{
	return errno == ENOENT || errno == ESRCH ? RESTORED_NOTHING : RESTORE_FAILED;
}

enum restoration restore_data(const struct site_table *table, u64 node, const struct image *image)
{
	SCOPED_FD int memory = open_memory(image->tid, O_RDONLY);
	struct patches patches = { 0 };

	if (memory < 0)
		return failure_to_open();
	FOR_EACH_SITE (table, site) {
		u64 address = address_in(image, node, site);

		if (address && shows_breakpoint(memory, image, address, site))
			patches_add(&patches, address, site->around + SITE_MARGIN);
	}
	return patches_apply(&patches, image->tid);
}

/* Code that is as it was keeps its breakpoints, as the file may merely have been touched. */
enum restoration restore_overwritten(const struct site_table *table, u64 node,
				     const struct image *image,
				     const struct file_identifier *identifier)
{
	SCOPED_FD int memory = open_memory(image->tid, O_RDONLY);
	struct patches patches = { 0 };
	struct file_id id;

	if (memory < 0)
		return failure_to_open();

	SCOPED_FD int file = image_open(image, identifier, &id);

	FOR_EACH_SITE (table, site) {
		u64 address = file >= 0 && id.node == node ? address_in(image, node, site) : 0;
		u8 now[2 * SITE_MARGIN], found[BREAKPOINT_SIZE];

		if (!address || pread(memory, found, sizeof(found), (off_t)address) <= 0)
			continue;
		read_around(file, site->offset, now);
		if (memcmp(found, now + SITE_MARGIN, sizeof(found)) != 0 &&
		    (!image->is_executable || memcmp(now, site->around, sizeof(now)) != 0))
			patches_add(&patches, address, now + SITE_MARGIN);
	}
	return patches_apply(&patches, image->tid);
}
