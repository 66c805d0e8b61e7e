/* Making, naming and connecting sockets. */
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "support.h"

static void ask_for_name(int call, int fd)
{
	static const int lengths[] = { -1, 0, 1, 2, 8, 16, 128 };
	void *address = edge_alloc(128);

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		CALL(call, DIRTY(fd), address, EDGE_COPY(lengths[i]));
	CALL(call, fd, NULL, NULL);
	CALL(call, fd, NULL, EDGE_NEW(int, 16));
	CALL(call, fd, address, NULL);
	CALL(call, fd, address, UNREADABLE);
	CALL(call, fd, UNREADABLE, EDGE_NEW(int, 16));
}

static void connect_over_loopback(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } }, peer;
	int server = socket(AF_INET, SOCK_STREAM, IPPROTO_TCP), clients[3];
	socklen_t length = sizeof(address);

	REQUIRE(CALL(SYS_bind, server, &address, DIRTY(length)) == 0);
	REQUIRE(CALL(SYS_listen, server, DIRTY(5)) == 0);
	REQUIRE(CALL(SYS_getsockname, server, &address, &length) == 0);
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++) {
		clients[i] = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
		REQUIRE(CALL(SYS_connect, clients[i], &address, length) == 0);
	}
	CALL(SYS_accept, server, &peer, EDGE_NEW(int, 4));
	CALL(SYS_accept4, server, &peer, EDGE_NEW(int, 100), DIRTY(SOCK_NONBLOCK));
	CALL(SYS_accept4, server, NULL, NULL, SOCK_CLOEXEC);
	CALL(SYS_accept4, server, &peer, &length, -1);
	ask_for_name(SYS_accept, -1);
	ask_for_name(SYS_accept4, -1);
	ask_for_name(SYS_getsockname, server);
	ask_for_name(SYS_getpeername, server);
	ask_for_name(SYS_getpeername, clients[0]);
	for (int how = -1; how <= 3; how++)
		CALL(SYS_shutdown, clients[0], DIRTY(how));
}

static void make_pairs(void)
{
	CALL(SYS_socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, edge_alloc(8));
	CALL(SYS_socketpair, DIRTY(AF_UNIX), DIRTY(SOCK_STREAM), DIRTY(0), edge_alloc(8));
	CALL(SYS_socketpair, AF_UNIX, SOCK_STREAM, 0, edge_alloc(4));
	CALL(SYS_socketpair, AF_INET, SOCK_STREAM, IPPROTO_TCP, NULL);
}

/* Nothing is made, as an unusual family would load a module. */
static void name_protocols(void)
{
	FAIL_CALLS(EAFNOSUPPORT, SYS_socket);
	for (int family = -1; family < 48; family++) {
		for (int protocol = -1; protocol < 9; protocol++)
			CALL(SYS_socket, family, SOCK_RAW, DIRTY(protocol));
		CALL(SYS_socket, DIRTY(family), SOCK_RAW, 1);
		CALL(SYS_socket, AF_UNIX, DIRTY(family), 0);
		CALL(SYS_socket, AF_ISDN, family | SOCK_NONBLOCK, family);
		CALL(SYS_socket, AF_NETLINK, SOCK_RAW, family);
	}
	for (int protocol = 0; protocol < 270; protocol++) {
		CALL(SYS_socket, AF_INET6, SOCK_RAW, protocol);
		CALL(SYS_socket, AF_AX25, SOCK_RAW, protocol);
		CALL(SYS_socket, AF_PACKET, SOCK_RAW, htons(0x8800 + protocol));
	}
}

int main(void)
{
	connect_over_loopback();
	make_pairs();
	name_protocols();
	return 0;
}
