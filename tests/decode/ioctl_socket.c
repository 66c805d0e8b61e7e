/* Requests to sockets and network interfaces. */
/*
 * differs: (?:SIOCG(?:SKNS|STAMP\w*_OLD)|0x8906|0x8907|0x894c)(?: \S+)?, (0|NULL)\)
 * -- the reference was built with headers that lack these
 */
#include <linux/sched.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>

#include "ioctl.h"

#define LAST_HARDWARE_TYPE 830

static void try_list(int length, size_t present)
{
	struct ifreq *list = filled(present * sizeof(*list), 0, 0);

	for (size_t i = 0; i < present; i++)
		list[i] = (struct ifreq){ .ifr_name = "lo", .ifr_addr.sa_family = AF_INET };
	IOCTL(SIOCGIFCONF, EDGE_NEW(struct ifconf, length, .ifc_req = present ? list : NULL));
}

static void requests(void)
{
	for (unsigned int request = FIOSETOWN; request <= SIOCGHWTSTAMP; request++)
		try_request(request, sizeof(struct ifreq));
	IOCTL(SIOCBRADDBR, edge_copy("a-very-long-name", IFNAMSIZ));
	try_list(2 * sizeof(struct ifreq), 2);
	try_list(2 * sizeof(struct ifreq), 1);
	try_list(2 * sizeof(struct ifreq), 0);
	try_list(sizeof(struct ifreq) + 1, 1);
}

/* Only the kernel changes a length, so these run for real, in a network namespace of their own. */
static void use_own_network(void)
{
	struct ifreq list[3] = { { .ifr_name = "lo", .ifr_flags = IFF_UP } };

	REQUIRE(CALL(SYS_unshare, CLONE_NEWNET) == 0);

	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	CALL(SYS_ioctl, fd, SIOCSIFFLAGS, list);
	CALL(SYS_ioctl, fd, SIOCGIFHWADDR, list);
	CALL(SYS_ioctl, fd, SIOCGIFINDEX, list);
	CALL(SYS_ioctl, fd, SIOCGIFCONF, EDGE_NEW(struct ifconf, sizeof(list), .ifc_req = list));
	CALL(SYS_ioctl, fd, SIOCGIFCONF, EDGE_NEW(struct ifconf, .ifc_len = 77));
}

int main(void)
{
	use_own_network();
	fail_then_succeed(requests);
	for (unsigned int type = 0; type <= LAST_HARDWARE_TYPE; type++) {
		struct ifreq *request = filled(sizeof(*request), 0x41, 1);

		request->ifr_hwaddr.sa_family = type;
		IOCTL(SIOCGIFHWADDR, request);
	}
	return 0;
}
