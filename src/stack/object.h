/* Something that code is mapped from. It is parsed when a frame first falls in it. */
#pragma once

#include <sys/stat.h>

#include "abi/integers.h"
#include "symbol/elf/members.h"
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
	bool has_warned;
	struct binary *binary;

	/* The ELF files within it in which frames have fallen. */
	struct object **members;
	size_t member_count;
	struct member_search search;
	u64 start; /* of a member, in the file */
	u64 size;
};

/* Takes over the descriptor, which is -1 if the file cannot be had. */
struct object *object_new(const char *path, const char *root, int fd);
void object_free(struct object *object);

/* NULL if it is unreadable, is not ELF, or has been written to since it was opened. */
struct binary *object_binary(struct object *object);

/* The ELF file within it that has the code at an offset, or else the object itself. */
struct object *object_at(struct object *object, u64 offset);

/* True once, if some of the debug information that has been asked for is lacking. */
bool object_warning(struct object *object, struct error *warning);

/* All 64-bit processes of a kernel have the same one. NULL if there is none. */
struct binary *open_own_vdso(void);
