/* The values of socket options. */
/* also: -s 2 */
#include <linux/if_packet.h>
#include <linux/netlink.h>
#include <linux/tipc.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "support.h"

/* Newer than the headers, or in one that does not go with the C library's. */
enum {
	ICMP_FILTER = 1,
	TCP_AO_ADD_KEY = 38,
	LOCAL_PORT_RANGE = 51,
	PROTOCOL = 52,
	PEER_PIDFD = 77,
};

static const struct option {
	int level;
	int name;
} options[] = {
	{ SOL_SOCKET, SO_LINGER },
	{ SOL_SOCKET, SO_PEERCRED },
	{ SOL_SOCKET, SO_ERROR },
	{ SOL_SOCKET, SO_RCVBUF },
	{ SOL_SOCKET, SO_RCVTIMEO },
	{ SOL_SOCKET, SO_TXREHASH },
	{ SOL_SOCKET, SO_ATTACH_FILTER },
	{ SOL_SOCKET, PEER_PIDFD },
	{ SOL_IP, IP_ADD_MEMBERSHIP },
	{ SOL_IP, MCAST_JOIN_GROUP },
	{ SOL_IP, LOCAL_PORT_RANGE },
	{ SOL_IP, PROTOCOL },
	{ SOL_IP, IP_TTL },
	{ SOL_IPV6, IPV6_JOIN_ANYCAST },
	{ SOL_IPV6, MCAST_LEAVE_GROUP },
	{ IPPROTO_TCP, TCP_AO_ADD_KEY },
	{ SOL_RAW, ICMP_FILTER },
	{ SOL_PACKET, PACKET_ADD_MEMBERSHIP },
	{ SOL_PACKET, PACKET_RX_RING },
	{ SOL_PACKET, PACKET_STATISTICS },
	{ SOL_NETLINK, NETLINK_PKTINFO },
	{ SOL_NETLINK, NETLINK_LIST_MEMBERSHIPS },
	{ SOL_TIPC, TIPC_IMPORTANCE },
	{ SOL_TIPC, TIPC_GROUP_JOIN },
	{ SOL_TIPC, TIPC_NODELAY },
};

static void use_real_socket(void)
{
	struct sock_filter steps[] = { BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0),
				       BPF_STMT(BPF_RET | BPF_A, 0) };
	struct sock_fprog program = { ARRAY_SIZE(steps), steps };
	void *value = edge_alloc(64);
	int pair[2];

	REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
	CALL(SYS_setsockopt, pair[0], SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program));
	for (int length = -1; length <= 13; length++) {
		CALL(SYS_getsockopt, pair[0], SOL_SOCKET, SO_TYPE, value, EDGE_COPY(length));
		CALL(SYS_getsockopt, pair[0], SOL_SOCKET, SO_PEERCRED, value, EDGE_COPY(length));
		CALL(SYS_getsockopt, pair[0], SOL_SOCKET, SO_GET_FILTER, value, EDGE_COPY(length));
		CALL(SYS_getsockopt, pair[0], SOL_SOCKET, SO_BINDTODEVICE, value,
		     EDGE_COPY(length));
	}
	CALL(SYS_getsockopt, pair[0], SOL_SOCKET, SO_TYPE, value, UNREADABLE);
	CALL(SYS_getsockopt, pair[0], SOL_SOCKET, SO_TYPE, UNREADABLE, EDGE_NEW(int, 4));
}

/* The kernel reports the length of all groups, however few it had room for. */
static void list_netlink_groups(void)
{
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
	void *groups = edge_alloc(16);

	CALL(SYS_setsockopt, fd, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, EDGE_NEW(int, 1),
	     sizeof(int));
	for (int length = 0; length <= 16; length += 2)
		CALL(SYS_getsockopt, fd, SOL_NETLINK, NETLINK_LIST_MEMBERSHIPS, groups,
		     EDGE_COPY(length));
}

static void set_and_get(struct option option, const void *value, int length)
{
	CALL(SYS_setsockopt, -1, option.level, option.name, value, DIRTY(length));
	CALL(SYS_getsockopt, -1, option.level, option.name, value, &length);
}

int main(void)
{
	static const int lengths[] = { -1, 0, 1, 3, 4, 5, 8, 11, 12, 16, 20, 136, 288 };
	static const int numbers[] = { 0, 1, 255, -1, 0x50000, 0x60005, 0x50006, 0x1ffff };
	int *value = edge_alloc(288);
	void *short_value = edge_alloc(6);

	use_real_socket();
	list_netlink_groups();
	FAKE_CALLS(SYS_setsockopt, SYS_getsockopt);
	for (const struct option *option = options; option < options + ARRAY_SIZE(options);
	     option++) {
		for (int i = 0; i < 72; i++)
			value[i] = i % 2 ? 0x30002 : i + 1;
		for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
			set_and_get(*option, value, lengths[i]);
			set_and_get(*option, short_value, lengths[i]);
		}
		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
			set_and_get(*option, &numbers[i], sizeof(int));
		set_and_get(*option, NULL, sizeof(int));
	}
	for (int name = 0; name < 90; name++)
		set_and_get((struct option){ SOL_SOCKET, name }, value, 5);
	return 0;
}
