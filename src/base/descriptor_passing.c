#include "base/descriptor_passing.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

bool send_with_descriptor(int socket, const void *bytes, size_t size, int fd)
{
	union control control = { .bytes = { 0 } };
	struct iovec data = { (void *)bytes, size };
	struct msghdr message = { .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = fd < 0 ? 0 : sizeof(control) };

	control.header.cmsg_len = CMSG_LEN(sizeof(fd));
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	memcpy(control.bytes + CMSG_LEN(0), &fd, sizeof(fd));
	return sendmsg(socket, &message, MSG_NOSIGNAL) > 0;
}

ssize_t receive_with_descriptor(int socket, void *bytes, size_t size, int *fd)
{
	union control control;
	struct iovec data = { bytes, size };
	struct msghdr message = { .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	ssize_t received = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);

	*fd = -1;
	if (received > 0 && CMSG_FIRSTHDR(&message))
		memcpy(fd, control.bytes + CMSG_LEN(0), sizeof(*fd));
	return received;
}

static int by_number(const void *one, const void *other)
{
	return *(const int *)one - *(const int *)other;
}

/* Unlike close_range(), this works on old kernels and under old seccomp policies too. */
void close_other_descriptors(int *kept, size_t count)
{
	int next = 0;

	qsort(kept, count, sizeof(*kept), by_number);
	for (size_t i = 0; i < count; i++) {
		while (next < kept[i])
			close(next++);
		next += next == kept[i];
	}
	closefrom(next);
}
