/* One mapping of a process, from /proc or from a notice, and the way to its file. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "capture/images/file_id.h"

struct image {
	pid_t pid;
	pid_t tid; /* through which /proc shows the process's memory */
	u64 start;
	u64 end;
	u64 offset;
	char *path; /* in the process's own root; "" if there is no file */

	struct file_id id; /* from /proc, just the device and the inode */
	bool is_identified;

	bool is_readable;
	bool is_writable;
	bool is_executable;
	bool is_private;
	bool is_deleted;
	bool is_vdso;

	/*
	 * The program has put a copy in place of this part of the file's text, as for huge pages.
	 * The path, the id and the offset are those of the file.
	 */
	bool is_moved;

	/* The mapping that leads to the file. */
	u64 link_start;
	u64 link_end;
};

/* Where that offset of its file is mapped, or 0. */
static inline u64 image_address_of(const struct image *image, u64 offset)
{
	u64 distance = offset - image->offset;

	return distance < image->end - image->start ? image->start + distance : 0;
}

struct process_images {
	struct image *items; /* by address */
	size_t count;
	bool readable; /* else errno says why not */
};

#define FOR_EACH_IMAGE(each, process)                  \
	for (struct image * (each) = (process)->items; \
	     (each) < (process)->items + (process)->count; (each)++)

struct process_images process_images_of(pid_t pid);
void process_images_free(struct process_images *images);

/* Over a process's mappings as they are now, which it frees however the loop is left. */
#define FOR_EACH_IMAGE_OF(each, pid)                                                 \
	for (struct process_images each##_all                                        \
	     __attribute__((cleanup(process_images_free))) = process_images_of(pid), \
	     *each##_once = &each##_all;                                             \
	     each##_once; each##_once = NULL)                                        \
		FOR_EACH_IMAGE (each, &each##_all)

/* Of a record from the kernel. The path is kept in the buffer. */
struct image image_of_record(const struct mapping_record *mapping, struct buffer *path);

/* Opens the file that is mapped, even if it has been deleted, and tells its id. Else -1. */
int image_open(const struct image *image, const struct file_identifier *identifier,
	       struct file_id *id);

/* Opens /proc/TID/mem. */
int open_memory(pid_t tid, int flags);

/* "/proc/TID/root", or NULL if that is spoor's own. The caller frees it. */
char *foreign_root_of(pid_t tid);
