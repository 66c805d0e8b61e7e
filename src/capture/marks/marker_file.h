/* The file that $SPOOR_MARKER names. The kernel programs see the writes; nobody reads the file. */
#pragma once

#include "base/error.h"
#include "capture/process/cleaner.h"

struct marker_file {
	char *path; /* NULL if there is none */
	int descriptor;
	unsigned long long inode;
	unsigned int device;	/* as the kernel numbers them */
	struct cleaner cleaner; /* removes the file if spoor is killed */
};

/* Also removes those whose cleaner was killed too. */
bool marker_file_create(struct marker_file *file, struct error *error);
void marker_file_empty(const struct marker_file *file);
void marker_file_remove(struct marker_file *file);

/* The kernel's own, in tracefs. */
bool has_trace_marker_open(pid_t pid);
