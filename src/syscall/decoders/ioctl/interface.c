/* The parts of struct ifreq and struct ifconf that need arithmetic. */
#include <linux/if_arp.h>
#include <stdio.h>
#include <sys/param.h>

#include "syscall/decoders/shared.h"

#define ADDRESS_ROOM 14

static size_t address_size(u64 hardware)
{
	switch (hardware) {
	case ARPHRD_ARCNET:
	case ARPHRD_MCTP:
	case ARPHRD_LOCALTLK:
	case ARPHRD_PHONET:
	case ARPHRD_PHONET_PIPE:
	case ARPHRD_CAIF:
		return 1;
	case ARPHRD_DLCI:
		return 2;
	case ARPHRD_TUNNEL:
	case ARPHRD_SIT:
	case ARPHRD_IPDDP:
	case ARPHRD_IPGRE:
	case ARPHRD_PIMREG:
	case ARPHRD_IRDA:
		return 4;
	case ARPHRD_ROSE:
	case ARPHRD_X25:
		return 5;
	case ARPHRD_ETHER:
	case ARPHRD_IEEE802:
	case ARPHRD_LOOPBACK:
	case ARPHRD_FDDI:
	case ARPHRD_HIPPI:
	case ARPHRD_IEEE80211:
	case ARPHRD_IEEE80211_PRISM:
	case ARPHRD_IEEE80211_RADIOTAP:
		return 6;
	case ARPHRD_NETROM:
	case ARPHRD_AX25:
		return 7;
	case ARPHRD_EUI64:
	case ARPHRD_IEEE802154:
	case ARPHRD_IEEE802154_MONITOR:
	case ARPHRD_6LOWPAN:
	case ARPHRD_VSOCKMON:
		return 8;
	default:
		return ADDRESS_ROOM;
	}
}

/* The parameter is the hardware's type. */
void decode_ifreq_hardware_address(struct decoder *d, struct value value)
{
	size_t size = MIN(value.size, address_size(d->parameters[0]));
	char text[3 * ADDRESS_ROOM + 1] = ":";

	for (size_t i = 0; i < size; i++)
		snprintf(text + 3 * i, 4, ":%02x", value.bytes[i]);
	if (d->out->constants == CONSTANTS_NAMED)
		return write_word(d->out, text + 1);
	write_hex_bytes(d, value);
	if (d->out->constants == CONSTANTS_BOTH)
		write_comment(d->out, "%s", text + 1);
}

/* The parameter is the size of a struct ifreq. */
void decode_ifconf_length(struct decoder *d, struct value value)
{
	s64 length = value_number(value), unit = d->parameters[0];

	decode_value(d, value);
	if (length > 0 && length % unit == 0)
		write_comment(d->out, "%lld * sizeof(struct ifreq)", length / unit);
}
