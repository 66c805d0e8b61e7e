/* The names of every level and option. */
#include <netinet/in.h>
#include <sys/socket.h>

#include "support.h"

static void name_options(int call, int level, int first, int last)
{
	for (int name = first; name <= last; name++)
		CALL(call, -1, DIRTY(level), DIRTY(name), NULL, NULL);
}

int main(void)
{
	for (int level = -1; level < 290; level++) {
		if (level >= SOL_RAW || level == AF_VSOCK || level == 101)
			name_options(SYS_setsockopt, level, -1, 30);
		else
			name_options(SYS_getsockopt, level, 1, 1);
	}
	for (int call = SYS_setsockopt; call <= SYS_getsockopt; call++) {
		name_options(call, SOL_SOCKET, 0, 90);
		name_options(call, IPPROTO_IP, 0, 100);
		name_options(call, IPPROTO_IP, 1151, 1168);
		name_options(call, IPPROTO_IPV6, 0, 80);
	}
	name_options(SYS_setsockopt, IPPROTO_TCP, 0, 50);
	name_options(SYS_setsockopt, IPPROTO_UDP, 99, 105);
	name_options(SYS_setsockopt, IPPROTO_SCTP, 0, 135);
	name_options(SYS_setsockopt, SOL_TIPC, 126, 140);
	name_options(SYS_setsockopt, SOL_CAIF, 126, 130);
	for (int bit = 7; bit < 14; bit++)
		name_options(SYS_setsockopt, SOL_IUCV, 1 << bit, 1 << bit);
	return 0;
}
