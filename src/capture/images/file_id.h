/* Tells which file a descriptor stands for, in the terms of the kernel programs. */
#pragma once

#include <stdbool.h>

#include "abi/image.h"

/* Zeroed, as it is before BPF is loaded and under ptrace, it goes by fstat(). */
struct file_identifier {
	struct image_control *control;
	int program;
};

/* Any thread may call it. Returns false unless that is a regular file. */
bool file_id_of(const struct file_identifier *identifier, int fd, struct file_id *id);

/*
 * Both allow for its having been renamed or deleted in between. The first also leaves out the node,
 * which changes if the kernel has dropped the inode.
 */
bool is_same_version(const struct file_id *one, const struct file_id *other);
bool is_same_file(const struct file_id *one, const struct file_id *other);

u64 file_id_hash(const struct file_id *id, const char *path);
