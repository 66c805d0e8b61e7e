#include "symbol/elf/debug_server.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

char *debug_server_fetch(const uint8_t *build_id, size_t size, const char *source)
{
	const char *servers = getenv("DEBUGINFOD_URLS");

	/* Loaded late, because it brings in curl and some thirty more libraries. */
	void *library =
		servers && *servers && size ? dlopen("libdebuginfod.so.1", RTLD_LAZY) : NULL;

	if (!library)
		return NULL;

	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	void (*end)(void *) = dlsym(library, "debuginfod_end");
	int (*find_debug_file)(void *, const uint8_t *, int, char **) =
		dlsym(library, "debuginfod_find_debuginfo");
	int (*find_source)(void *, const uint8_t *, int, const char *, char **) =
		dlsym(library, "debuginfod_find_source");
	void *client = begin && end && find_debug_file && find_source ? begin() : NULL;
	char *path = NULL;

	if (!client)
		return NULL;

	int fd = source ? find_source(client, build_id, (int)size, source, &path)
			: find_debug_file(client, build_id, (int)size, &path);

	end(client);
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}
