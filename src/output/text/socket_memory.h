/*
 * The kernel forgets a socket's peer when that closes, and its addresses when a connection ends.
 * The text goes on naming it as before, as strace's does, so that it can be followed to its close.
 */
#pragma once

#include "event/writer.h"

#define REMEMBERED_SOCKETS 1024

struct socket_memory {
	struct remembered_socket {
		u64 inode;
		char details[120];
	} sockets[REMEMBERED_SOCKETS];
};

/* Returns the details to show. `is_renewed` if the call is about to give it other ones. */
static inline const char *recall_socket(struct socket_memory *memory,
					const struct descriptor *socket, bool is_renewed)
{
	struct remembered_socket *known =
		&memory->sockets[socket->socket_inode % REMEMBERED_SOCKETS];
	bool was_known = known->inode == socket->socket_inode;
	size_t size = strlen(socket->details) + 1;

	if (socket->is_linked && size <= sizeof(known->details)) {
		known->inode = socket->socket_inode;
		memcpy(known->details, socket->details, size);
	}
	if (is_renewed && known->inode == socket->socket_inode)
		known->inode = 0;
	return was_known && !socket->is_linked ? known->details : socket->details;
}
