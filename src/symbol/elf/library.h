/* Finds the file that a user means by "./app", "bash", "libc" or "libssl.so.3". */
#pragma once

#include <libelf.h>
#include <sys/types.h>

#include "base/error.h"

/* Where to look beside the usual folders. Every member may be zero. */
struct library_search {
	const char *root;    /* such as /proc/PID/root */
	pid_t pid;	     /* what this process has mapped comes first */
	const char *program; /* this program and its RUNPATH come next */
};

/* Returns an absolute path within the root, which the caller frees. `search` may be NULL. */
char *library_find(const char *name, const struct library_search *search, struct error *error);

/* Whether a file is what a name without a folder means. */
bool library_is_called(const char *path, const char *name);

/* What an ELF file calls the library of that short name, if it is linked with one; or NULL. */
const char *library_needed(Elf *elf, const char *name);
