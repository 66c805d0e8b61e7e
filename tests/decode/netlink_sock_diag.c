/* NETLINK_SOCK_DIAG's requests and replies, for each family of sockets. */
#include "netlink.h"

#include <linux/inet_diag.h>
#include <linux/netlink_diag.h>
#include <linux/packet_diag.h>
#include <linux/smc_diag.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>

static int fd;

static struct message sweep(int family, size_t request_size, size_t reply_size, int last)
{
	struct message reply = new_message(fd, SOCK_DIAG_BY_FAMILY, 0, family, reply_size);

	sweep_header(fd, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, family, request_size);
	sweep_header(fd, SOCK_DIAG_BY_FAMILY, 0, family, reply_size);
	sweep_attributes(reply, 0, last);
	return reply;
}

static void sweep_inet(int family)
{
	size_t request_size = sizeof(struct inet_diag_req_v2);
	struct message reply = sweep(family, request_size, sizeof(struct inet_diag_msg), 23);
	struct message request = new_message(fd, SOCK_DESTROY, NLM_F_REQUEST, family, request_size);
	struct message upper = nested(reply, INET_DIAG_ULP_INFO);

	sweep_header(fd, TCPDIAG_GETSOCK, NLM_F_REQUEST, family, sizeof(struct inet_diag_req));
	sweep_attributes(request, 0, 4);
	sweep_attributes(nested(upper, INET_ULP_INFO_TLS), 0, 7);
	sweep_attributes(nested(upper, INET_ULP_INFO_MPTCP), 0, 12);
	sweep_attributes(nested(nested(reply, INET_DIAG_SK_BPF_STORAGES), SK_DIAG_BPF_STORAGE), 0,
			 4);

	for (unsigned char code = 0; code < 15; code++) {
		unsigned char filter[28] = { code, 1, 2, 0, (unsigned char)family, 24 };

		for (size_t size = 4; size <= sizeof(filter); size += 6)
			send_with(nested(request, INET_DIAG_REQ_BYTECODE), filter, size, 0);
	}
}

int main(void)
{
	fd = netlink_socket(NETLINK_SOCK_DIAG);
	sweep(AF_UNSPEC, 4, 4, 0);
	sweep(AF_UNIX, sizeof(struct unix_diag_req), sizeof(struct unix_diag_msg), 8);
	sweep(AF_NETLINK, sizeof(struct netlink_diag_req), sizeof(struct netlink_diag_msg), 5);
	sweep(AF_PACKET, sizeof(struct packet_diag_req), sizeof(struct packet_diag_msg), 8);
	sweep(AF_SMC, sizeof(struct smc_diag_req), sizeof(struct smc_diag_msg), 6);
	sweep_inet(AF_INET);
	sweep_inet(AF_INET6);
	return 0;
}
