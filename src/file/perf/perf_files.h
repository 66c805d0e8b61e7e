/*
 * Finds what a perf.data names: in perf's cache of build ids, or in its place if it is unchanged.
 */
#pragma once

#include "file/input.h"
#include "file/perf/perf_header.h"
#include "symbol/elf/binary.h"

/* What the recording tells of a file. */
struct recorded_file {
	const char *path;
	struct build_id id;
	u64 inode; /* or 0 */
};

/* A file that does not name its host is taken to be. */
bool perf_is_from_this_host(const struct perf_header *header);

/* Adds nothing if there can be none. */
void add_cached_path(struct buffer *path, const struct build_id *id, const char *name);

/* These warn and return NULL if it is not to be had. */
struct binary *find_binary(const char *path, const struct recorded_file *wanted,
			   const struct perf_header *header, const struct input_file *file);

/* `may_be_own`: the process had this kernel, and the word size of this one. */
struct binary *find_vdso(const struct build_id *id, bool may_be_own, const struct input_file *file);
