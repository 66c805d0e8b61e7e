/*
 * A program that copies its own code copies the breakpoints too, and as the kernel knows of no
 * probe in the copy, it would die of SIGTRAP there. They are found by the bytes around them.
 */
#pragma once

#include "capture/uprobes/restore.h"

struct copy_search;

struct copy_search *copy_search_new(const struct site_table *table);
void copy_search_free(struct copy_search *search);

/* The image is anonymous, or of a file without a name, such as a memfd. */
enum restoration restore_copies(struct copy_search *search, const struct image *image);

/* Finds and restores them in these bytes. It calls `found` with the offset of each. */
void restore_in_bytes(struct copy_search *search, u8 *bytes, size_t size,
		      void (*found)(void *context, size_t offset), void *context);
