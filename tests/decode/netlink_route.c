/* NETLINK_ROUTE: what the kernel really answers, then every attribute with made-up payloads. */
/* also: -P /dev/zero */
/*
 * differs with -P /dev/zero: ^(--- (?:stopped by )?SIG(?:STOP|CONT) .*)
 * -- with a filter, no execve marks where the command starts
 */
/* also: -xx */
#include "netlink.h"

#include <fcntl.h>
#include <ifaddrs.h>
#include <linux/if_bonding.h>
#include <linux/if_bridge.h>
#include <linux/net_namespace.h>
#include <linux/nexthop.h>
#include <linux/pkt_cls.h>
#include <linux/rtnetlink.h>

static int fd;

static void dump(int type, size_t header_size)
{
	struct message request = new_message(fd, type, NLM_F_REQUEST | NLM_F_DUMP, 0, header_size);
	static uint32_t reply[8192];
	ssize_t size;

	memcpy(request.bytes, &(uint32_t){ request.size }, sizeof(uint32_t));
	REQUIRE(send(fd, request.bytes, request.size, 0) > 0);
	do
		size = recv(fd, reply, sizeof(reply), MSG_DONTWAIT);
	while (size > 0);
}

static void ask_the_kernel(void)
{
	struct ifaddrs *addresses;

	REQUIRE(getifaddrs(&addresses) == 0);
	freeifaddrs(addresses);
	dump(RTM_GETLINK, sizeof(struct ifinfomsg));
	dump(RTM_GETROUTE, sizeof(struct rtmsg));
	dump(RTM_GETRULE, sizeof(struct rtmsg));
	dump(RTM_GETQDISC, sizeof(struct tcmsg));
	dump(RTM_GETNEIGHTBL, sizeof(struct ndtmsg));
	dump(RTM_GETNETCONF, 4);
}

/* Sweeps the header and the attributes, and returns the start of such a message. */
static struct message sweep(int type, int family, size_t header_size, int last)
{
	struct message message = new_message(fd, type, 0, family, header_size);

	sweep_header(fd, type, 0, family, header_size);
	sweep_attributes(message, 0, last);
	return message;
}

static void sweep_kind(struct message link, const char *kind)
{
	struct message info = nested(link, IFLA_LINKINFO);

	add_attribute(&info, IFLA_INFO_KIND, kind, strlen(kind));
	add_attribute(&info, IFLA_INFO_SLAVE_KIND, kind, strlen(kind) + 1);
	sweep_attributes(info, IFLA_INFO_DATA, IFLA_INFO_XSTATS);
	sweep_attributes(nested(info, IFLA_INFO_DATA), 0, 52);
	sweep_attributes(nested(info, IFLA_INFO_SLAVE_DATA), 0, 48);
	sweep_attributes(nested(nested(info, IFLA_INFO_DATA), IFLA_BR_MCAST_QUERIER_STATE), 0, 8);
}

static void sweep_links(void)
{
	struct message link = sweep(RTM_NEWLINK, AF_UNSPEC, sizeof(struct ifinfomsg), 72);
	struct message bridge =
		new_message(fd, RTM_SETLINK, 0, AF_BRIDGE, sizeof(struct ifinfomsg));
	struct message function = nested(nested(link, IFLA_VFINFO_LIST), IFLA_VF_INFO);
	struct message families = nested(link, IFLA_AF_SPEC);

	sweep_attributes(nested(link, IFLA_LINKINFO), 0, 6);
	sweep_kind(link, "bridge");
	sweep_kind(link, "tun");
	sweep_kind(link, "can");
	send_with(nested(nested(link, IFLA_PROP_LIST), IFLA_ALT_IFNAME | NLA_F_NESTED), "lo", 3, 0);
	sweep_attributes(function, 0, 14);
	sweep_attributes(nested(function, IFLA_VF_STATS), 0, 9);
	sweep_attributes(nested(function, IFLA_VF_VLAN_LIST), 0, 2);
	sweep_attributes(nested(nested(link, IFLA_VF_PORTS), IFLA_VF_PORT), 0, 8);
	sweep_attributes(nested(link, IFLA_XDP), 0, 9);
	sweep_attributes(nested(link, IFLA_PROP_LIST), IFLA_ALT_IFNAME, IFLA_PERM_ADDRESS);
	sweep_attributes(nested(link, IFLA_PROTO_DOWN_REASON), 0, 3);
	sweep_attributes(nested(families, AF_INET), 0, 2);
	sweep_attributes(nested(families, AF_INET6), 0, 10);
	sweep_attributes(nested(families, AF_MCTP), 0, 3);
	sweep_attributes(nested(bridge, IFLA_PROTINFO), 0, 3);
	sweep_attributes(nested(bridge, IFLA_AF_SPEC), 0, 8);
	sweep_attributes(nested(nested(bridge, IFLA_AF_SPEC), IFLA_BRIDGE_VLAN_TUNNEL_INFO), 0, 4);
}

static void sweep_statistics(void)
{
	struct message stats = sweep(RTM_NEWSTATS, AF_UNSPEC, sizeof(struct if_stats_msg), 6);
	struct message extended = nested(stats, IFLA_STATS_LINK_XSTATS);

	sweep_attributes(nested(extended, LINK_XSTATS_TYPE_BRIDGE), 0, 5);
	sweep_attributes(nested(nested(extended, LINK_XSTATS_TYPE_BOND), BOND_XSTATS_3AD), 0, 10);
	sweep_attributes(nested(stats, IFLA_STATS_LINK_OFFLOAD_XSTATS), 0, 4);
	sweep_attributes(nested(nested(stats, IFLA_STATS_AF_SPEC), AF_MPLS), 0, 2);
}

/* strace never finishes a next hop of length 0, so RTA_MULTIPATH gets no arbitrary bytes. */
static void sweep_routes(int family)
{
	struct message route = sweep(RTM_NEWROUTE, family, sizeof(struct rtmsg), RTA_MULTIPATH - 1);
	struct message hops = nested(route, RTA_MULTIPATH), via = nested(route, RTA_VIA);
	uint16_t address[9] = { (uint16_t)family, 1, 2, 3 };

	sweep_attributes(route, RTA_MULTIPATH + 1, 33);
	sweep_attributes(nested(route, RTA_METRICS), 0, 18);
	for (int i = 0; i < 2; i++) {
		add_bytes(&hops, &(struct rtnexthop){ 28, RTNH_F_ONLINK, 1, 1 }, 8);
		add_attribute(&hops, RTA_GATEWAY, pattern(), 16);
		send_message(hops, 0);
	}
	send_with(via, address, sizeof(address), 0);
	send_with(via, address, sizeof(address), 1);
	send_with(via, address, 4, 0);
	sweep(RTM_NEWADDR, family, sizeof(struct ifaddrmsg), 12);
	sweep(RTM_NEWADDRLABEL, family, 12, 3);
	sweep(RTM_NEWRULE, family, sizeof(struct rtmsg), 32);
}

static void send_odd_hops(void)
{
	struct message hops = nested(
		new_message(fd, RTM_NEWROUTE, 0, AF_INET, sizeof(struct rtmsg)), RTA_MULTIPATH);
	struct rtnexthop list[] = { { 6 }, { 8 } };

	send_with(hops, list, sizeof(*list), 0);
	send_with(hops, list, sizeof(list), 0);
	add_bytes(&hops, &(struct rtnexthop){ 20 }, sizeof(*list));
	send_with(nested(hops, RTA_MULTIPATH), list + 1, sizeof(*list), 0);
}

/* The descriptors are in a second message, and behind other attributes. None counts for -P. */
static void send_descriptors(void)
{
	struct message link = new_message(fd, RTM_SETLINK, 0, AF_UNSPEC, sizeof(struct ifinfomsg));
	struct message both = new_message(fd, RTM_GETNSID, 0, AF_UNSPEC, 4);
	int other = open("/dev/zero", O_RDONLY), third = dup(fd);

	add_attribute(&both, NETNSA_FD, &other, sizeof(other));
	memcpy(both.bytes, &(uint32_t){ both.size }, sizeof(uint32_t));
	add_attribute(&link, IFLA_IFNAME, "lo", sizeof("lo"));
	open_attribute(&link, IFLA_XDP | NLA_F_NESTED);
	add_attribute(&link, IFLA_XDP_FD, &(int){ -1 }, sizeof(int));
	add_attribute(&link, IFLA_XDP_EXPECTED_FD, &third, sizeof(third));
	close_attribute(&link);
	add_attribute(&link, IFLA_NET_NS_FD, &(int){ STDERR_FILENO }, sizeof(int));
	memcpy(link.bytes, &(uint32_t){ link.size }, sizeof(uint32_t));
	add_bytes(&both, link.bytes, link.size);

	struct {
		struct cmsghdr header;
		int passed;
	} control = { { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS }, other };
	struct mmsghdr vector = { { .msg_iov = &(struct iovec){ both.bytes, both.size },
				    .msg_iovlen = 1,
				    .msg_control = &control,
				    .msg_controllen = sizeof(control) } };

	FAIL_CALLS(EPERM, SYS_sendmsg, SYS_sendmmsg);
	send_bytes(fd, both.bytes, both.size, 0);
	CALL(SYS_sendmsg, fd, &vector.msg_hdr, 0);
	CALL(SYS_sendmmsg, fd, &vector, 1, 0);
}

static void sweep_others(void)
{
	struct message message = sweep(RTM_NEWNEIGH, AF_INET, sizeof(struct ndmsg), 18);

	sweep_attributes(nested(message, NDA_FDB_EXT_ATTRS), 0, 3);
	sweep_attributes(nested(sweep(RTM_NEWNEIGHTBL, AF_INET, 4, 10), NDTA_PARMS), 0, 20);

	message = sweep(RTM_NEWNEXTHOP, AF_INET, sizeof(struct nhmsg), 18);
	sweep_attributes(nested(message, NHA_RES_GROUP), 0, 5);
	sweep_attributes(nested(message, NHA_RES_BUCKET), 0, 4);

	message = sweep(RTM_NEWQDISC, AF_UNSPEC, sizeof(struct tcmsg), 17);
	sweep_attributes(nested(message, TCA_STATS2), 0, 9);
	sweep_attributes(nested(message, TCA_STAB), 0, 3);
	sweep_attributes(nested(nested(sweep(RTM_NEWACTION, 0, 4, 6), TCA_ROOT_TAB), 1), 0, 11);

	message = sweep(RTM_NEWMDB, AF_BRIDGE, sizeof(struct br_port_msg), 3);
	sweep_attributes(nested(nested(message, MDBA_MDB), MDBA_MDB_ENTRY), 0, 2);
	message = nested(nested(message, MDBA_ROUTER), MDBA_ROUTER_PORT);
	add_bytes(&message, NULL, 4);
	sweep_attributes(message, 0, 6);

	sweep(RTM_GETNEIGH, AF_BRIDGE, sizeof(struct ifinfomsg), 4);
	sweep(RTM_NEWNETCONF, AF_INET, 4, 10);
	sweep(RTM_NEWNSID, AF_UNSPEC, 4, 6);
	sweep(RTM_SETDCB, AF_UNSPEC, 4, 16);
	sweep(RTM_NEWCACHEREPORT, RTNL_FAMILY_IPMR, 4, 7);
	sweep(RTM_NEWCACHEREPORT, RTNL_FAMILY_IP6MR, 4, 6);
	sweep(RTM_NEWCACHEREPORT, AF_INET, 4, 0);
	sweep(RTM_NEWCACHEREPORT, 100, 4, 0);
}

int main(void)
{
	fd = netlink_socket(NETLINK_ROUTE);
	ask_the_kernel();
	sweep_links();
	sweep_statistics();
	sweep_routes(AF_INET);
	sweep_routes(AF_INET6);
	send_odd_hops();
	send_descriptors();
	sweep_others();
	return 0;
}
