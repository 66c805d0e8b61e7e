/* Messages between spoor's processes, each with at most one descriptor. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* `fd` may be -1. Sets errno if it fails. */
bool send_with_descriptor(int socket, const void *bytes, size_t size, int fd);

/* As recv(). `*fd` is -1 if none came. */
ssize_t receive_with_descriptor(int socket, void *bytes, size_t size, int *fd);

/* For a child that does not call execve: closes all but these, which it sorts. */
void close_other_descriptors(int *kept, size_t count);
