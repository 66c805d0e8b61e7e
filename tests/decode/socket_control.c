/* Control messages. */
/* also: -s 2 */
#include <netinet/in.h>
#include <sys/socket.h>

#include "support.h"

static void send_control(const void *control, size_t size)
{
	struct msghdr message = { .msg_control = (void *)control, .msg_controllen = size };

	CALL(SYS_sendmsg, -1, &message, 0);
}

static void send_one(int level, int type, const void *data, size_t size)
{
	struct cmsghdr header = { .cmsg_len = CMSG_LEN(size),
				  .cmsg_level = level,
				  .cmsg_type = type };
	static char *end;

	end = end ?: (char *)edge_alloc(512) + 512;
	memcpy(end - header.cmsg_len, &header, sizeof(header));
	memcpy(end - size, data, size);
	send_control(end - header.cmsg_len, header.cmsg_len);
}

/* The descriptors come in the last of several messages. */
static void pass_descriptors(void)
{
	union {
		struct cmsghdr header;
		char bytes[256];
	} control = { { CMSG_LEN(2 * sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec data = { (char[]){ 'x' }, 1 };
	struct msghdr message = { NULL, 0, &data, 1, &control, control.header.cmsg_len, 0 };
	int pair[2], on = 1;

	REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
	REQUIRE(setsockopt(pair[1], SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) == 0);
	REQUIRE(setsockopt(pair[1], SOL_SOCKET, SO_TIMESTAMP, &on, sizeof(on)) == 0);
	memcpy(CMSG_DATA(&control.header), pair, sizeof(pair));
	REQUIRE(sendmsg(pair[0], &message, 0) == 1);
	REQUIRE(sendmmsg(pair[0], &(struct mmsghdr){ message, 0 }, 1, 0) == 1);
	message.msg_controllen = sizeof(control);
	REQUIRE(recvmsg(pair[1], &message, MSG_CMSG_CLOEXEC) == 1);
	message.msg_controllen = 52;
	REQUIRE(recvmmsg(pair[1], &(struct mmsghdr){ message, 0 }, 1, 0, NULL) == 1);
}

static void send_every_type(int level)
{
	static const size_t sizes[] = { 0, 1, 4, 11, 12, 16, 31, 32, 48, 140 };
	static const int data[35] = { AF_INET, 1, 0, -1, AF_INET, 6 };

	for (int type = 0; type < 86; type++) {
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
			send_one(level, type, data, sizes[i]);
	}
}

static void send_odd_chains(void)
{
	static const size_t lengths[] = { 0, 15, 16, 17, 24, 1000 };
	struct cmsghdr chain[4] = { { 0, SOL_SOCKET, 0 },
				    { 20, SOL_SOCKET, SCM_RIGHTS },
				    { 1, 0, 0 } };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		chain[0].cmsg_len = lengths[i];
		for (size_t size = 0; size <= sizeof(chain); size++)
			send_control(chain, size);
	}
	send_control(NULL, 16);
	send_control(edge_alloc(16), 17);
}

int main(void)
{
	pass_descriptors();
	send_every_type(SOL_SOCKET);
	send_every_type(SOL_IP);
	send_one(SOL_IPV6, IPV6_HOPLIMIT, &(int){ 64 }, sizeof(int));
	send_one(-1, -1, "abc", 3);
	send_odd_chains();
	return 0;
}
