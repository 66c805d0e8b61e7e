/* Variables that are released when they go out of scope. Each must be initialised. errno stays. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"

#define SCOPED_MEMORY __attribute__((cleanup(release_memory)))
#define SCOPED_BUFFER __attribute__((cleanup(buffer_free)))
#define SCOPED_FD __attribute__((cleanup(release_fd))) /* negative for none */
#define SCOPED_FILE __attribute__((cleanup(release_file)))

static inline void release_memory(const void *variable)
{
	free(*(void *const *)variable);
}

static inline void release_fd(const int *fd)
{
	int kept = errno;

	if (*fd >= 0)
		close(*fd);
	errno = kept;
}

static inline void release_file(FILE *const *file)
{
	int kept = errno;

	if (*file)
		fclose(*file);
	errno = kept;
}
