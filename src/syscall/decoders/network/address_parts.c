/* Ports, hosts and interfaces. Each has a raw form and a spelled one, and -X chooses. */
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "syscall/decoders/shared.h"

#define LINK_ADDRESS_LIMIT 32

void decode_network_order(struct decoder *d, struct value value)
{
	write_forms(d, value, write_hex_bytes, decode_names_only);
}

static void write_host(struct decoder *d, int family, const void *bytes)
{
	char text[INET6_ADDRSTRLEN] = "";

	inet_ntop(family, bytes, text, sizeof(text));
	write_string(d->out, text, strlen(text), 0);
}

static void spell_in_address(struct decoder *d, struct value value)
{
	write_begin_labelled(d->out, GROUP_WRAPPER, "inet_addr");
	write_host(d, AF_INET, value.bytes);
	write_end(d->out);
}

void decode_in_address(struct decoder *d, struct value value)
{
	if (value.size < sizeof(struct in_addr))
		return write_hex_bytes(d, value);
	value.size = sizeof(struct in_addr);
	write_forms(d, value, write_hex_bytes, spell_in_address);
}

static void write_inet_pton(struct decoder *d, struct value value, const char *destination)
{
	write_begin_labelled(d->out, GROUP_CALL, "inet_pton");
	write_word(d->out, "AF_INET6");
	write_host(d, AF_INET6, value.bytes);
	if (destination)
		write_wordf(d->out, "&%s", destination);
	write_end(d->out);
}

static void spell_in6_address(struct decoder *d, struct value value)
{
	write_inet_pton(d, value, NULL);
}

/* The spelled form has the member's name inside it, so text has not had the name yet. */
void decode_in6_address(struct decoder *d, struct value value)
{
	const char *name = d->member && d->member->options & MEMBER_QUIET ? d->member->name : NULL;

	if (value.size < sizeof(struct in6_addr))
		return write_hex_bytes(d, value);
	value.size = sizeof(struct in6_addr);
	if (!d->out->for_people)
		return write_host(d, AF_INET6, value.bytes);
	if (d->out->constants == CONSTANTS_NAMED)
		return write_inet_pton(d, value, name);
	if (name)
		write_field(d->out, name);
	write_forms(d, value, write_hex_bytes, spell_in6_address);
}

static const char *interface_name(const struct decoder *d, struct value value)
{
	return defined_name(d->call->definitions, DEFINE_INTERFACE, value_number(value));
}

static void spell_ifindex(struct decoder *d, struct value value)
{
	const char *name = interface_name(d, value) ?: "";

	write_begin_labelled(d->out, GROUP_WRAPPER, "if_nametoindex");
	write_string(d->out, name, strlen(name), 0);
	write_end(d->out);
}

void decode_ifindex(struct decoder *d, struct value value)
{
	if (!d->out->for_people || !interface_name(d, value))
		return decode_value(d, value);
	write_forms(d, value, decode_value, spell_ifindex);
}

static void spell_link_address(struct decoder *d, struct value value)
{
	char text[3 * LINK_ADDRESS_LIMIT + 1] = "";

	for (size_t i = 0; i < value.size; i++)
		snprintf(text + 3 * i, sizeof(text) - 3 * i, ":%02x", value.bytes[i]);
	write_word(d->out, text + 1);
}

void decode_link_address(struct decoder *d, struct value value)
{
	value.size = MIN(value.size, evaluate(d, value.type->length));
	if (value.size > LINK_ADDRESS_LIMIT || (!value.size && d->out->constants == CONSTANTS_BOTH))
		return write_hex_bytes(d, value);
	write_forms(d, value, write_hex_bytes, spell_link_address);
}

void decode_padded_hex(struct decoder *d, struct value value)
{
	if (!write_phrase(d->out, "%#0*llx", (int)d->parameters[0], value_number(value)))
		decode_value(d, value);
}
