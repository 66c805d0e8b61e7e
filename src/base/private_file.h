/*
 * Opens the files that spoor writes. They hold a program's data, so they are the user's alone, and
 * as spoor is often root in a folder that others can write to, it trusts nothing that is there.
 *
 * Whatever has the name is first opened with O_PATH, which has no effect, and is judged by that
 * descriptor. It is written only if opening it for writing gives the same inode. What may not be
 * written is renamed to PATH.old, or refused. If the name changes meanwhile, all this starts again.
 */
#pragma once

#include <time.h>

#include "base/error.h"

/* For text, which replaces or follows what the user's own file has. Returns -1 on failure. */
int private_file_open(const char *path, bool append, struct error *error);

/*
 * For a recording, which always gets a new file. If the one at `path` belongs to a run that has
 * overlapped this one, which began at `start`, it takes the first free of PATH.1, PATH.2, ...
 * `chosen` is the name, for the caller to free, also on failure.
 */
int private_file_create(const char *path, struct timespec start, char **chosen,
			struct error *error);

/* Follows the links that `path` ends in, while they are the user's or root's. The caller frees it.
 */
char *resolve_trusted_links(const char *path);
