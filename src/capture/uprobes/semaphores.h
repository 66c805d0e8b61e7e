/*
 * The kernel counts a USDT semaphore in the first writable mapping of its page. lld and mold start
 * the data in the page in which RELRO ends, so as a file is loaded, the count goes to that copy.
 * Once the copy is read-only, the kernel counts in the right place, also when a probe is removed.
 */
#pragma once

#include "capture/images/image.h"
#include "capture/uprobes/site_table.h"

/* For a mapping that has just become read-only: if it is such a copy, makes up the counts. */
void recount_semaphores(const struct site_table *table, const struct image *copy);
