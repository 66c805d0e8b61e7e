/* Closing a link or an event waits for a grace period of the kernel, which threads can share. */
#pragma once

#include <stddef.h>

#define CLOSER_LIMIT 64

/* With at most `thread_count` threads, this one included. */
void close_side_by_side(const int *fds, size_t count, size_t thread_count);
