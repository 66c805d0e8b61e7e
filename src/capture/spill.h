/*
 * The backlog's unlinked files. They take an eighth of the space that would be free without them,
 * at most 1 GB, and never the reserve of base/disk_reserve.h.
 *
 * Space is given back a file at a time: to punch holes, the reader would have to lock the file that
 * is being written, and wait for the disk. One thread writes, and another may read and release.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

struct spill;

struct spill_place {
	struct spill_file *file; /* NULL for none */
	off_t offset;
};

struct spill *spill_new(void);

/* All places must have been released. */
void spill_free(struct spill *spill);

/* Returns no place if there is no room. */
struct spill_place spill_write(struct spill *spill, const void *bytes, size_t size);

/* Sets errno if it fails. */
bool spill_read(struct spill_place place, void *bytes, size_t size);
void spill_release(struct spill *spill, struct spill_place place);

/* For the writer: whether others have filled the file system up to the reserve. */
bool spill_is_in_the_way(struct spill *spill);

/* For the writer: why the last write found no room, and the remedy. */
void spill_explain(const struct spill *spill, struct error *error);

const char *spill_folder(void);
