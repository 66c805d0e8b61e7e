/* Sending and receiving, over a pair of sockets. */
/* also: -s 2 */
/*
 * differs with -e read=all -e write=all: ^ \| 00000  68 65 6c( 00 00| {6}) +hel(\.\.| {2})
 * -- with MSG_TRUNC, strace dumps bytes beyond the buffer
 */
/* also: -e read=all -e write=all */
/* also: -e verbose=none */
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <time.h>

#include "support.h"

static int sender, receiver;
static char buffer[64];
static struct sockaddr_un name;
static struct iovec halves[] = { { buffer, 2 }, { buffer + 2, 40 } };

static struct msghdr header(void *address, socklen_t length, void *vector, size_t count)
{
	return (struct msghdr){
		.msg_name = address, .msg_namelen = length, .msg_iov = vector, .msg_iovlen = count
	};
}

static void send_message(int fd, struct msghdr message)
{
	CALL(SYS_sendmsg, fd, EDGE_COPY(message), DIRTY(MSG_NOSIGNAL));
}

static void send_greeting(void)
{
	REQUIRE(CALL(SYS_sendto, sender, "hello", 5) == 5);
}

static void receive_from(size_t size, int flags, void *address, void *length)
{
	send_greeting();
	CALL(SYS_recvfrom, receiver, buffer, size, DIRTY(flags), address, length);
}

static void plain_messages(void)
{
	receive_from(3, MSG_TRUNC, &name, EDGE_NEW(int, 4));
	receive_from(30, 0, &name, EDGE_NEW(int, sizeof(name)));
	receive_from(30, 0, &name, EDGE_NEW(int, 0));
	receive_from(30, 0, &name, NULL);
	receive_from(30, 0, NULL, EDGE_NEW(int, 4));
	receive_from(0, MSG_DONTWAIT, NULL, NULL);
	CALL(SYS_recvfrom, receiver, buffer, 30, MSG_DONTWAIT, &name, EDGE_NEW(int, 4));
	CALL(SYS_sendto, -1, buffer, sizeof(buffer), -1, &name, DIRTY(8));
	CALL(SYS_sendto, -1, UNREADABLE, 1, 1 << 20, UNREADABLE, 8);
}

static void receive_message(struct msghdr message, int flags)
{
	send_greeting();
	CALL(SYS_recvmsg, receiver, EDGE_COPY(message), DIRTY(flags));
}

static void messages_with_headers(void)
{
	struct msghdr message = { &name, sizeof(name), halves, 2, buffer + 48, 16, MSG_EOR };

	receive_message(message, 0);
	receive_message(header(&name, 4, halves, 1), MSG_TRUNC);
	receive_message(header(NULL, 4, halves, 2), 0);
	receive_message(header(&name, 0, halves, 0), 0);
	CALL(SYS_recvmsg, receiver, &message, MSG_DONTWAIT);
	CALL(SYS_recvmsg, -1, NULL, 0);
	CALL(SYS_recvmsg, -1, edge_alloc(16), 0);

	send_message(-1, message);
	send_message(-1, header(&name, -1, EDGE_COPY(halves), 3));
	send_message(-1, header(UNREADABLE, 8, UNREADABLE, 1));
	CALL(SYS_sendmsg, -1, edge_alloc(16), 0);
	send_message(sender, header(NULL, 0, halves, 2));
	CALL(SYS_recvfrom, receiver, buffer, sizeof(buffer));
}

static void several_messages(void)
{
	struct mmsghdr messages[] = {
		{ header(NULL, 0, halves, 2), 76 },
		{ header(NULL, 0, halves, 1), 77 },
		{ header(NULL, 0, UNREADABLE, 1), 78 },
	};
	struct timespec timeout = { 1, 2 };

	CALL(SYS_sendmmsg, sender, messages, DIRTY(3), DIRTY(MSG_DONTWAIT));
	CALL(SYS_sendmmsg, sender, messages, 0, 0);
	CALL(SYS_sendmmsg, sender, NULL, 1, 0);
	CALL(SYS_sendmmsg, -1, EDGE_COPY(messages), 4, 0);
	CALL(SYS_sendmmsg, -1, edge_alloc((UIO_MAXIOV + 1) * sizeof(*messages)), UIO_MAXIOV + 1, 0);

	messages[0].msg_hdr.msg_name = &name;
	messages[0].msg_hdr.msg_namelen = sizeof(name);
	CALL(SYS_recvmmsg, receiver, messages, DIRTY(2), MSG_DONTWAIT, &timeout);
	CALL(SYS_recvmmsg, receiver, messages, 2, MSG_DONTWAIT, &timeout);
	CALL(SYS_recvmmsg, receiver, messages, 0, MSG_DONTWAIT, &timeout);
	CALL(SYS_recvmmsg, receiver, messages, 1, MSG_DONTWAIT, UNREADABLE);
	send_greeting();
	CALL(SYS_recvmmsg, receiver, messages, 2, MSG_WAITFORONE, NULL);
}

/* The kernel acknowledges a message that asks for nothing, and the reply fills two buffers. */
static void netlink_messages(void)
{
	struct nlmsghdr request = { sizeof(request), NLMSG_NOOP, NLM_F_REQUEST | NLM_F_ACK, 1, 0 };
	struct iovec parts[] = { { buffer, 16 }, { buffer + 16, 40 }, { buffer + 56, 8 } };
	struct msghdr reply = header(NULL, 0, parts, ARRAY_SIZE(parts));
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);

	send_message(fd, header(NULL, 0, &(struct iovec){ &request, sizeof(request) }, 1));
	CALL(SYS_recvfrom, fd, buffer, sizeof(buffer), MSG_PEEK | MSG_DONTWAIT);
	CALL(SYS_recvmsg, fd, &reply, MSG_DONTWAIT);
}

int main(void)
{
	int pair[2];

	REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
	sender = pair[0];
	receiver = pair[1];
	/* With only a family, the kernel chooses an abstract name. */
	REQUIRE(CALL(SYS_bind, sender, EDGE_NEW(sa_family_t, AF_UNIX), sizeof(sa_family_t)) == 0);
	plain_messages();
	messages_with_headers();
	several_messages();
	netlink_messages();
	return 0;
}
