/* The files that a process runs code from, as /proc shows them. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "abi/integers.h"

struct mapped_file {
	pid_t tid;
	u64 start;
	u64 end;
	u64 offset;
	char *path;  /* in the process's own root */
	char *reach; /* leads to it from here, even if it has been deleted */
	struct stat status;
};

struct mapped_files {
	struct mapped_file *items; /* one for each executable mapping */
	size_t count;
	bool readable; /* else errno says why not */
};

struct mapped_files mapped_files_of(pid_t tid);
void mapped_files_free(struct mapped_files *files);

/* It is not once its thread has ended, or has unmapped it. */
bool mapped_file_is_in_reach(const struct mapped_file *file);

/* "/proc/TID/root", or NULL if that is spoor's own. The caller frees it. */
char *foreign_root_of(pid_t tid);
