/* Netlink's headers, errors and lengths, and the protocols of which little more is decoded. */
/* also: -s3 */
/* also: -e write=all */
/* inject: recvmsg:retval=42 */
/* differs with -y: ^recvmsg\(\d+<socket:\[(\d+).*INJECTED -- each run has its own socket */
#include "netlink.h"

#include <linux/audit.h>
#include <linux/genetlink.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/rtnetlink.h>

static void sweep_types(int fd, int first, int last)
{
	for (int type = first; type <= last; type++)
		send_message(new_message(fd, type, 0xffff, AF_INET, 5), 0);
}

static void send_odd_lengths(int fd)
{
	struct nlmsghdr headers[5];

	for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
		headers[i] = (struct nlmsghdr){ NLMSG_HDRLEN, NLMSG_NOOP, 0, -1U, -1U };
	for (size_t size = 0; size <= sizeof(headers); size++)
		send_bytes(fd, headers, size, 0);
	send_bytes(fd, headers, NLMSG_HDRLEN, 1);
	send_bytes(fd, headers, 2 * NLMSG_HDRLEN, 1);
	CALL(SYS_sendto, fd, NULL, NLMSG_HDRLEN);

	static const uint32_t lengths[] = { 0, 8, 17, 20, 999, UINT32_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		headers[0].nlmsg_len = lengths[i];
		send_bytes(fd, headers, 2 * NLMSG_HDRLEN, 0);
	}
}

static void send_odd_attributes(int fd)
{
	struct message link = new_message(fd, RTM_NEWLINK, 0, AF_UNSPEC, sizeof(struct ifinfomsg));

	for (uint16_t length = 0; length < 14; length++) {
		struct nlattr attributes[] = {
			{ length, IFLA_MTU | NLA_F_NET_BYTEORDER },
			{ 4, 0xffff },
			{ 4, NLA_F_NESTED },
		};

		send_with(link, attributes, sizeof(attributes), 0);
		send_with(link, attributes, sizeof(attributes), 1);
		send_with(link, attributes, sizeof(attributes) - 1, 0);
	}
}

/* What a kind's name holds after its NUL does not matter. */
static void send_kinds(int fd)
{
	static const char kinds[][40] = { "tun", "bridge", "a-name-of-thirty-two-characters!" };
	struct message link = new_message(fd, RTM_NEWLINK, 0, AF_UNSPEC, sizeof(struct ifinfomsg));

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct message info = nested(link, IFLA_LINKINFO);

		add_attribute(&info, IFLA_INFO_KIND, kinds[i], sizeof(*kinds));
		send_with(nested(nested(info, IFLA_INFO_DATA), 1), pattern(), 4, 0);
	}
}

static void send_errors(int fd, int flags)
{
	struct nlmsgerr error = { -ENOENT, { NLMSG_HDRLEN + 4, RTM_GETLINK, NLM_F_REQUEST, 1, 2 } };
	struct message message = new_message(fd, NLMSG_ERROR, flags, 0, 0);

	send_with(message, &error, sizeof(error) - 1, 0);
	send_with(message, &error, sizeof(error), 0);
	send_with(message, &error, sizeof(error), 1);
	add_bytes(&message, &error, sizeof(error));
	if (!(flags & NLM_F_CAPPED))
		add_bytes(&message, NULL, 4);
	sweep_attributes(message, 0, 7);
	send_with(new_message(fd, NLMSG_DONE, flags, 0, 0), &error, sizeof(int), 0);
	send_with(new_message(fd, NLMSG_DONE, flags, 0, 0), &error, sizeof(int), 1);
}

/* The call claims to have filled a buffer whose second message cannot be read. */
static void receive_into_hole(int fd)
{
	struct iovec buffer = { EDGE_NEW(struct nlmsghdr, NLMSG_HDRLEN, NLMSG_NOOP), 100 };

	FAIL_CALLS(EPERM, SYS_recvmsg);
	CALL(SYS_recvmsg, fd, EDGE_NEW(struct msghdr, .msg_iov = &buffer, .msg_iovlen = 1), 0);
}

static void send_generic(int fd)
{
	struct message control = new_message(fd, GENL_ID_CTRL, 0, CTRL_CMD_NEWFAMILY, GENL_HDRLEN);

	sweep_types(fd, 0, 40);
	sweep_header(fd, GENL_ID_CTRL, 0, CTRL_CMD_GETFAMILY, GENL_HDRLEN);
	sweep_attributes(control, 0, 11);
	sweep_attributes(nested(nested(control, CTRL_ATTR_OPS), 1), 0, 3);
	sweep_attributes(nested(nested(control, CTRL_ATTR_MCAST_GROUPS), 1), 0, 3);
	sweep_attributes(nested(nested(control, CTRL_ATTR_OP_POLICY), 1), 0, 3);
	sweep_attributes(nested(nested(nested(control, CTRL_ATTR_POLICY), 1), 2), 0, 13);
	add_attribute(&control, CTRL_ATTR_FAMILY_NAME, "ethtool", sizeof("ethtool"));
	sweep_attributes(nested(nested(control, CTRL_ATTR_OPS), 1), 0, 3);
}

static void send_netfilter(int fd)
{
	for (int subsystem = 0; subsystem < 14; subsystem++)
		sweep_types(fd, subsystem << 8, subsystem << 8 | 35);
	for (int shift = 0; shift <= 8; shift += 8) {
		struct nfgenmsg header = { AF_INET, 0, NFNL_SUBSYS_NFTABLES << shift };

		send_with(new_message(fd, NFNL_SUBSYS_NFTABLES << 8, 0, 0, 0), &header,
			  sizeof(header), 0);
	}
}

static void send_uevents(int fd)
{
	char event[48] = "libudev";

	memcpy(event + 8, pattern(), sizeof(event) - 8);
	send_bytes(fd, "add@/x\0A=b", 11, 0);
	for (size_t size = 39; size < 42; size++)
		send_bytes(fd, event, size, 0);
}

int main(void)
{
	int route = netlink_socket(NETLINK_ROUTE), audit = netlink_socket(NETLINK_AUDIT);

	send_odd_lengths(route);
	send_odd_attributes(route);
	send_kinds(route);
	receive_into_hole(route);
	send_errors(route, NLM_F_ACK_TLVS);
	send_errors(route, NLM_F_ACK_TLVS | NLM_F_CAPPED);
	sweep_types(route, 0, 130);
	sweep_types(netlink_socket(NETLINK_USERSOCK), 0, 17);
	sweep_types(netlink_socket(NETLINK_SOCK_DIAG), 0, 23);
	sweep_types(netlink_socket(NETLINK_XFRM), 0, 48);
	sweep_types(audit, AUDIT_GET, AUDIT_GET + 24);
	sweep_types(audit, AUDIT_SYSCALL, AUDIT_SYSCALL + 45);
	send_generic(netlink_socket(NETLINK_GENERIC));
	send_netfilter(netlink_socket(NETLINK_NETFILTER));
	send_uevents(netlink_socket(NETLINK_KOBJECT_UEVENT));
	return 0;
}
