/* Requests to sockets and network interfaces. */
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
	try_list(2 * sizeof(struct ifreq), 2);
	try_list(2 * sizeof(struct ifreq), 1);
	try_list(2 * sizeof(struct ifreq), 0);
	try_list(sizeof(struct ifreq) + 1, 1);
}

int main(void)
{
	fail_then_succeed(requests);
	for (unsigned int type = 0; type <= LAST_HARDWARE_TYPE; type++) {
		struct ifreq *request = filled(sizeof(*request), 0x41, 1);

		request->ifr_hwaddr.sa_family = type;
		IOCTL(SIOCGIFHWADDR, request);
	}
	return 0;
}
