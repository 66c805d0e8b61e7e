/* Reads the directory of a zip file, such as an APK or a JAR, or of a tar file. */
#pragma once

#include "symbol/cursor.h"

struct member {
	char *name;
	u64 start; /* of its bytes in the archive */
	u64 size;
	bool is_compressed;
};

struct members {
	struct member *items;
	size_t count;
};

/* The regular files, as far as they can be read. A zip file may follow something else. */
struct members archive_list(struct cursor file);

void members_free(struct members *members);
