/* Takes breakpoints out of mappings in which the kernel has put them, though they do not belong. */
#pragma once

#include "capture/images/image.h"
#include "capture/uprobes/patches.h"
#include "capture/uprobes/site_table.h"

/* Returns the number of a file that has a site in the image, which maps this node; or 0. */
u32 file_with_site_in(const struct site_table *table, u64 node, const struct image *image);

/* Whether the process has one of them there. It may be said to if it is gone. */
bool has_breakpoint_in(const struct site_table *table, u64 node, const struct image *image);
bool has_breakpoint_at(int memory, u64 address, const struct armed_site *site);

/* For a mapping as data. If it is of another file than the node after all, it stays as it is. */
enum restoration restore_data(const struct site_table *table, u64 node, const struct image *image);

/*
 * For a mapping of a file that has been written over since it was probed. The kernel would go on
 * putting breakpoints at the old offsets, and run the old instructions in their place.
 */
enum restoration restore_overwritten(const struct site_table *table, u64 node,
				     const struct image *image,
				     const struct file_identifier *identifier);

/* For a /proc/PID/mem that cannot be opened. */
enum restoration failure_to_open(void);

/* Whether a byte of memory is that of the file, or that of another breakpoint. */
static inline bool byte_fits(u8 found, const struct armed_site *site, size_t index)
{
	return found == site->around[index] || found == (u8)BREAKPOINT[index % BREAKPOINT_SIZE];
}
