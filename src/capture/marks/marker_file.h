/*
 * The file that $SPOOR_MARKER names. The kernel programs see the writes; nobody reads the file. It
 * is known by its name alone, as after a chroot or in a container the same path leads to another.
 */
#pragma once

#include "abi/mark.h"
#include "base/error.h"
#include "capture/process/cleaner.h"

struct marker_file {
	char *path; /* NULL if there is none */
	int descriptor;
	char name[MARKER_NAME_SIZE];
	bool had_bytes; /* at the last check */
	bool missed_bytes;
	struct cleaner cleaner; /* removes the file if spoor is killed */
};

/* Also removes those whose cleaner was killed too. */
bool marker_file_create(struct marker_file *file, struct error *error);

/* Fails if the file has bytes whose writing was not seen. `is_written`: it is due to be emptied. */
bool marker_file_check(struct marker_file *file, bool targets_ended, bool is_written,
		       struct error *error);

void marker_file_empty(struct marker_file *file);
void marker_file_remove(struct marker_file *file);

/* The kernel's own, in tracefs. */
bool has_trace_marker_open(pid_t pid);
