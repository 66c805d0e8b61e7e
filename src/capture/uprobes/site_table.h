/* Where spoor has put breakpoints, and what was there. It is shared with the guard. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "abi/image.h"

#define BREAKPOINT ((const u8 *)&(const u32){ BREAKPOINT_WORD })

#define SITE_MARGIN 32

struct armed_site {
	u64 node;
	u64 offset;
	u64 semaphore;		    /* likewise, if the guard is to count it; else 0 */
	u32 file;		    /* its number, or 0 once the breakpoint is gone */
	u8 around[2 * SITE_MARGIN]; /* the file's bytes, with the site in the middle */
};

struct site_table {
	size_t capacity;
	size_t count; /* it only grows */
	struct armed_site sites[];
};

#define FOR_EACH_SITE(table, site)                                                               \
	for (const struct armed_site *(site) = (table)->sites,                                   \
				     *last = (site) +                                            \
					     __atomic_load_n(&(table)->count, __ATOMIC_ACQUIRE); \
	     (site) < last; (site)++)                                                            \
		if ((site)->file)

/* Sets errno if it fails. */
struct site_table *site_table_new(size_t capacity);
void site_table_free(struct site_table *table);

/* It reads the bytes around the site from the file. Returns false if it is full. */
bool site_table_add(struct site_table *table, struct armed_site site, int fd);

void site_table_remove_file(struct site_table *table, u32 file);

/* Reads the bytes around an offset. Those beyond the ends are zeros. */
void read_around(int fd, u64 offset, u8 around[2 * SITE_MARGIN]);
