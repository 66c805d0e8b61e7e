/* Sockets: socketcall, message headers, control messages, and options that hold longs. */
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "support_i386.h"

/* <linux/net.h> has these, but cannot be included together with <fcntl.h>. */
enum socket_call {
	SOCKET = 1,
	BIND,
	CONNECT,
	LISTEN,
	ACCEPT,
	GETSOCKNAME,
	GETPEERNAME,
	SOCKETPAIR,
	SEND,
	RECV,
	SENDTO,
	RECVFROM,
	SHUTDOWN,
	SETSOCKOPT,
	GETSOCKOPT,
	SENDMSG,
	RECVMSG,
	ACCEPT4,
	RECVMMSG,
	SENDMMSG,
};

#define SOCKETCALL(call, ...) CALL(SYS_socketcall, call, LONGS(__VA_ARGS__))

static struct mmsghdr *new_message(void *control, size_t control_size)
{
	void *parts = LONGS(WORD(edge_string("abc")), 3, WORD(edge_string("de")), 2);

	return EDGE_NEW(struct mmsghdr, .msg_hdr = { .msg_iov = parts,
						     .msg_iovlen = 2,
						     .msg_control = control,
						     .msg_controllen = control_size });
}

static void exchange_messages(void)
{
	int *ends = edge_alloc(2 * sizeof(int));
	void *rights = LONGS(20, SOL_SOCKET, SCM_RIGHTS, 0, 1, 16, SOL_SOCKET, SCM_RIGHTS, 2);
	void *buffer = edge_alloc(8), *on = LONGS(1);

	REQUIRE(SOCKETCALL(SOCKETPAIR, AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, WORD(ends)) == 0);
	SOCKETCALL(SEND, ends[0], WORD("abc"), 3, MSG_NOSIGNAL);
	SOCKETCALL(RECV, ends[1], WORD(buffer), 8, MSG_PEEK);
	SOCKETCALL(RECVFROM, ends[1], WORD(buffer), 8, 0, WORD(edge_alloc(16)), WORD(LONGS(16)));
	SOCKETCALL(SETSOCKOPT, ends[1], SOL_SOCKET, SO_PASSCRED, WORD(on), 4);
	SOCKETCALL(SETSOCKOPT, ends[1], SOL_SOCKET, SO_TIMESTAMP, WORD(on), 4);
	SOCKETCALL(SENDMSG, ends[0], WORD(new_message(rights, 36)), 0);
	SOCKETCALL(RECVMSG, ends[1], WORD(new_message(edge_alloc(128), 128)), 0);
	SOCKETCALL(SENDMMSG, ends[0], WORD(new_message(NULL, 0)), 1, 0);
	SOCKETCALL(RECVMMSG, ends[1], WORD(new_message(NULL, 0)), 1, 0, WORD(LONGS(1, 2)));
	CALL(SYS_sendmsg, ends[0], new_message(rights, 36), 0);
	CALL(SYS_recvmmsg, ends[1], new_message(edge_alloc(128), 128), 1, 0, LONGS(1, 2));
	CALL(SYS_sendmmsg, ends[0], new_message(NULL, 0), 1, 0);
	CALL(SYS_recvmmsg_time64, ends[1], new_message(NULL, 0), 1, 0, LONGS(1, 1, 2, 0));
	SOCKETCALL(GETSOCKOPT, ends[0], SOL_SOCKET, SO_PEERCRED, WORD(edge_alloc(12)),
		   WORD(LONGS(12)));
	SOCKETCALL(GETSOCKNAME, ends[1], WORD(edge_alloc(16)), WORD(LONGS(16)));
	SOCKETCALL(GETPEERNAME, ends[1], WORD(edge_alloc(16)), WORD(LONGS(16)));
	SOCKETCALL(SHUTDOWN, ends[0], SHUT_WR);
}

static void use_no_socket(void)
{
	void *address = EDGE_NEW(struct sockaddr_in, .sin_family = AF_INET, .sin_port = htons(7),
				 .sin_addr = { htonl(INADDR_LOOPBACK) });
	void *filter = EDGE_NEW(struct sock_filter, .code = BPF_RET | BPF_K, .k = 1);
	struct group_req group = { .gr_group.ss_family = AF_INET };

	SOCKETCALL(SOCKET, AF_UNIX, SOCK_STREAM, 0);
	SOCKETCALL(BIND, -1, WORD(address), 16);
	SOCKETCALL(CONNECT, -1, WORD(address), 16);
	SOCKETCALL(LISTEN, -1, BOGUS);
	SOCKETCALL(ACCEPT, -1, WORD(address), WORD(LONGS(16)));
	SOCKETCALL(ACCEPT4, -1, 0, 0, SOCK_CLOEXEC);
	SOCKETCALL(SENDTO, -1, WORD("abc"), 3, 0, WORD(address), 16);
	SOCKETCALL(0, 1);
	SOCKETCALL(SENDMMSG + 1, 1);
	CALL(SYS_socketcall, BIND, UNREADABLE);
	CALL(SYS_setsockopt, -1, SOL_SOCKET, SO_ATTACH_FILTER, LONGS(1, WORD(filter)), 8);
	CALL(SYS_setsockopt, -1, SOL_SOCKET, SO_RCVTIMEO, TIME32, 8);
	CALL(SYS_setsockopt, -1, SOL_IP, MCAST_JOIN_GROUP, EDGE_COPY(group), sizeof(group));
}

int main(void)
{
	exchange_messages();
	use_no_socket();
	return 0;
}
