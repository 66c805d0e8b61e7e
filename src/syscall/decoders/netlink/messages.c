/* The messages in a netlink socket's buffer. */
#include <linux/netlink.h>
#include <string.h>
#include <sys/param.h>

#include "syscall/decoders/netlink/payload.h"

/* An error quotes the message that caused it, which might be an error again. */
#define QUOTE_DEPTH_LIMIT 16

static void decode_message(struct decoder *d, struct payload message, unsigned int depth);

static struct nlmsghdr header_of(struct payload message)
{
	struct nlmsghdr header;

	memcpy(&header, message.value.bytes, sizeof(header));
	return header;
}

static void decode_error(struct decoder *d, struct payload payload, bool capped, unsigned int depth)
{
	if (!payload_require(d, payload, sizeof(struct nlmsgerr)))
		return;

	struct payload quoted = payload_part(payload, offsetof(struct nlmsgerr, msg), SIZE_MAX);
	size_t length = capped ? NLMSG_HDRLEN : MAX(header_of(quoted).nlmsg_len, NLMSG_HDRLEN);
	struct payload extension = payload_part(quoted, length, SIZE_MAX);

	if (extension.length)
		write_begin(d->out, GROUP_ARRAY);
	write_begin(d->out, GROUP_STRUCT);
	write_field(d->out, "error");
	payload_decode(d, payload, type_of(d, TYPE_negative_errno));
	write_field(d->out, "msg");
	decode_message(d, payload_part(quoted, 0, length), depth + 1);
	write_end(d->out);
	if (extension.length) {
		payload_decode(d, extension, type_of(d, TYPE_netlink_extended_ack));
		write_end(d->out);
	}
}

static void decode_body(struct decoder *d, struct payload message, unsigned int depth)
{
	struct payload body = payload_part(message, NLMSG_HDRLEN, SIZE_MAX);
	struct nlmsghdr header = header_of(message);

	if (header.nlmsg_type >= NLMSG_MIN_TYPE)
		payload_decode_parts(d, body, message.value.type->members);
	else if (header.nlmsg_type == NLMSG_ERROR && depth < QUOTE_DEPTH_LIMIT)
		decode_error(d, body, header.nlmsg_flags & NLM_F_CAPPED, depth);
	else if (header.nlmsg_type == NLMSG_DONE && body.length == sizeof(int))
		payload_decode(d, body, type_of(d, TYPE_int));
	else
		payload_write_bytes(d, body, STRING_HEX);
}

static void decode_message(struct decoder *d, struct payload message, unsigned int depth)
{
	struct scope scope = { d->scope, d->memory, message.value };
	bool has_body = message.length > NLMSG_HDRLEN;

	d->scope = &scope;
	if (has_body)
		write_begin(d->out, GROUP_ARRAY);
	decode_value(d, value_field(message.value, "nlmsghdr"));
	if (has_body) {
		decode_body(d, message, depth);
		write_end(d->out);
	}
	d->scope = scope.outer;
}

static void decode_listed_message(struct decoder *d, struct payload message, void *context)
{
	decode_message(d, message, 0);
}

/* The kernel's events are plain text. Those that udev passes on have a header. */
static void decode_uevent(struct decoder *d, struct payload payload)
{
	static const char prefix[] = "libudev";
	const struct type *header = type_of(d, TYPE_udev_monitor_header);
	struct payload properties = payload_part(payload, header->size, SIZE_MAX);

	if (payload.value.size < header->size ||
	    memcmp(payload.value.bytes, prefix, sizeof(prefix)) != 0)
		return payload_write_bytes(d, payload, 0);
	if (properties.length)
		write_begin(d->out, GROUP_ARRAY);
	payload_decode(d, payload, header);
	if (properties.length) {
		payload_write_bytes(d, properties, 0);
		write_end(d->out);
	}
}

/* For -e read= and -e write=, which dump the buffer as it is. */
static void write_data(struct decoder *d, struct value value)
{
	if (d->rest != ABSENT_UNREADABLE)
		write_string(d->out, value.bytes, value.size,
			     STRING_DATA | (d->rest == ABSENT_UNCAPTURED ? STRING_CUT : 0));
}

static enum type_id message_type_of(u64 protocol)
{
	switch (protocol) {
	case NETLINK_ROUTE:
		return TYPE_rtnl_message;
	case NETLINK_SOCK_DIAG:
		return TYPE_sock_diag_message;
	case NETLINK_XFRM:
		return TYPE_xfrm_message;
	case NETLINK_SELINUX:
		return TYPE_selinux_message;
	case NETLINK_AUDIT:
		return TYPE_audit_message;
	case NETLINK_NETFILTER:
		return TYPE_netfilter_message;
	case NETLINK_GENERIC:
		return TYPE_genl_message;
	case NETLINK_CRYPTO:
		return TYPE_crypto_message;
	default:
		return TYPE_netlink_other_message;
	}
}

static void decode_buffer(struct decoder *d, struct payload payload, u64 protocol)
{
	static const struct list_format format = { NLMSG_HDRLEN, sizeof(u32),
						   .decode = decode_listed_message };

	payload.value.type = type_of(d, message_type_of(protocol));
	if (d->part == CALL_DATA)
		write_data(d, payload.value);
	else if (!payload.length)
		payload_write_bytes(d, payload, 0);
	else if (protocol == NETLINK_KOBJECT_UEVENT)
		decode_uevent(d, payload);
	else
		payload_decode_list(d, payload, &format, NULL);
}

/* The parameters are the buffer's length and the socket's protocol. */
void decode_netlink_messages(struct decoder *d, struct value pointer)
{
	u64 address = value_number(pointer), length = d->parameters[0];

	if (!address || d->limits.shallow)
		return write_address(d->out, address, ABSENT_BY_CHOICE);

	struct byte_range range = pieces_memory(d->memory, address, length);

	if (length && !range.size)
		return write_address(d->out, address, range.rest);
	d->rest = range.rest;
	decode_buffer(d, (struct payload){ { NULL, address, range.bytes, range.size }, length },
		      d->parameters[1]);
	if (range.rest == ABSENT_UNCAPTURED)
		write_cut_short(d->out);
}
