/* Something that code is mapped from. It is parsed when a frame first falls in it. */
#pragma once

#include <sys/stat.h>

#include "abi/integers.h"
#include "symbol/unwind/unwind.h"

#define VDSO_NAME "[vdso]"

struct object {
	char *path;
	char *root; /* where its debug files are, or NULL */
	int fd;	    /* or -1 */
	struct stat status;
	bool is_own_vdso;
	size_t users; /* the mappings that processes have of it */

	/* If set, finds the binary when it is first needed. */
	struct binary *(*open)(struct object *object);
	void *context;

	bool tried;
	struct binary *binary;
};

/* Takes over the descriptor, which is -1 if the file cannot be had. */
struct object *object_new(const char *path, const char *root, int fd);
void object_free(struct object *object);

/* NULL if it is unreadable, is not ELF, or has been written to since it was opened. */
struct binary *object_binary(struct object *object);

/* All 64-bit processes of a kernel have the same one. NULL if there is none. */
struct binary *open_own_vdso(void);
