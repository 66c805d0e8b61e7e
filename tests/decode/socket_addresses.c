/* The addresses of every family, at every length. Nothing is bound. */
/* also: -xx -s 2 */
#include <sys/socket.h>

#include "support.h"

struct sample {
	sa_family_t family;
	int length;
	const char *hex; /* what follows the family; the rest is zero */
};

static const struct sample samples[] = {
	{ AF_UNIX, 8, "00410042" },
	{ AF_UNIX, 3, "00" },
	{ AF_UNIX, 110, "410042" },
	{ AF_UNIX, 128, "0041" },
	{ AF_INET, 16, "1234 7f000001 0102" },
	{ AF_INET6, 28, "1234 01020304 fe800000000000000000000000000001 01" },
	{ AF_INET6, 26, "1234 01020304 febf0000000000000000000000000001 01" },
	{ AF_INET6, 28, "1234 01020304 fec00000000000000000000000000001 01" },
	{ AF_INET6, 28, "1234 01020304 ff120000000000000000000000000001 01" },
	{ AF_INET6, 28, "1234 01020304 ff020000000000000000000000000001 ffffffff" },
	{ AF_INET6, 28, "1234 01020304 00000000000000000000ffff01020304 01" },
	{ AF_NETLINK, 12, "" },
	{ AF_NETLINK, 12, "0000 ffffffff 01" },
	{ AF_PACKET, 20, "0003 01000000 0100 01 06 0001020304ff" },
	{ AF_PACKET, 20, "0800 00000000 0403 07 00" },
	{ AF_PACKET, 22, "0003 00000000 0100 01 0a 0102030405060708090a" },
	{ AF_VSOCK, 16, "0000 ffffffff ffffffff 01" },
	{ AF_VSOCK, 20, "0000 00000000 02000000 00 000001" },
	{ AF_ALG, 88, "6861736800000000000000000000 00100000 01000000 6d6435" },
	{ AF_XDP, 16, "0100 01000000 02000000 01" },
	{ AF_XDP, 16, "1e00 01000000 02000000 01" },
	{ AF_BLUETOOTH, 6, "ffff 0400" },
	{ AF_BLUETOOTH, 14, "0100 010203040506 0400 01" },
	{ AF_BLUETOOTH, 12, "8000 010203040506 4000" },
	{ AF_BLUETOOTH, 12, "8100 010203040506 7f00" },
	{ AF_BLUETOOTH, 12, "0001 010203040506 3f00" },
	{ AF_BLUETOOTH, 12, "ff10 010203040506 ffff" },
	{ AF_AX25, 16, "828486888a8c02" },
	{ AF_AX25, 16, "828486404040e1 000000 01" },
	{ AF_AX25, 16, "40404040404000 000000 ffffffff" },
	{ AF_AX25, 30, "40404040404002 000000 02000000 828486888a8c1e 824086888a8c00" },
	{ AF_AX25, 72, "54828282828200 000000 01000000 c2c486888a8c02" },
	{ AF_IEEE802154, 20, "0000 02000000 ffff feff" },
	{ AF_IEEE802154, 20, "0000 03000000 0102 030405060708090a" },
	{ AF_MCTP, 12, "0000 01000000 ff 01 08" },
	{ AF_NFC, 16, "0000 01000000 00000000 01" },
	{ AF_NFC, 96, "0000 01000000 02000000 07000000 0410 414243" },
	{ AF_QIPCRTR, 12, "0000 ffffffff feffffff" },
	{ AF_RXRPC, 36, "0100 0200 1000 0200 1234 7f000001" },
	{ AF_RXRPC, 36, "3400 0200 0400 0200 1234 7f000001" },
	{ AF_RXRPC, 36, "3400 0200 0100 0200" },
	{ AF_RXRPC, 36, "c409 0200 1c00 0a00 1234 00000001 fe800000000000000000000000000001 01" },
	{ AF_RXRPC, 36, "c409 0200 1700 0a00 1234" },
	{ AF_RXRPC, 36, "3400 0200 0600 0100 4142" },
	{ AF_TIPC, 16, "01 02 01000000 02000000 f3ffffff" },
	{ AF_TIPC, 16, "01 fd 01000000 02000000 03000000" },
	{ AF_TIPC, 16, "01 80 01000000 02000000 03000000" },
	{ AF_TIPC, 16, "02 ff 01000000 02000000 f3ffffff" },
	{ AF_TIPC, 16, "03 03 01000000 02000000 f3ffffff" },
	{ AF_X25, 18, "3132" },
};

static void bind_sample(const struct sample *sample)
{
	unsigned char bytes[128] = { sample->family }, *next = bytes + sizeof(sa_family_t);
	int used;

	for (const char *hex = sample->hex; sscanf(hex, "%2hhx%n", next, &used) == 1; hex += used)
		next++;
	CALL(SYS_bind, -1, edge_copy(bytes, sample->length), sample->length);
}

static void bind_letters(sa_family_t family)
{
	static const int long_lengths[] = { 36, 37, 72, 73, 95, 96, 110, 111, 128, 129, 4096 };
	unsigned char *bytes = edge_alloc(128);

	memcpy(bytes, &family, sizeof(family));
	CALL(SYS_bind, -1, bytes, 128);
	for (int i = sizeof(family); i < 128; i++)
		bytes[i] = 'A' + i % 26;
	for (int length = 2; length <= 30; length++)
		CALL(SYS_bind, -1, bytes, length);
	for (size_t i = 0; i < ARRAY_SIZE(long_lengths); i++)
		CALL(SYS_bind, -1, bytes, long_lengths[i]);
}

int main(void)
{
	FAIL_CALLS(EBADF, SYS_bind, SYS_connect);
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		bind_sample(&samples[i]);
	for (int family = 0; family < 48; family++)
		bind_letters(family);
	for (int length = -1; length < 6; length++) {
		CALL(SYS_connect, -1, edge_alloc(4), DIRTY(length));
		CALL(SYS_connect, -1, NULL, length);
	}
	return 0;
}
