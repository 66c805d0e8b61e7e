#include "syscall/decoders/netlink/payload.h"

#include <linux/netlink.h>
#include <string.h>
#include <sys/param.h>

/* A decoder of the rest of a payload gets its length in this parameter. */
#define LENGTH_PARAMETER (CUSTOM_PARAMETER_LIMIT - 1)

struct payload payload_of(const struct decoder *d, struct value value)
{
	value.type = value.type->inner;
	return (struct payload){ value, MAX(value.size, d->parameters[LENGTH_PARAMETER]) };
}

struct payload payload_part(struct payload payload, size_t offset, size_t length)
{
	offset = MIN(offset, payload.length);
	length = MIN(length, payload.length - offset);

	struct value value = value_part(payload.value, payload.value.type, offset, length);

	value.address = payload.value.address + offset;
	return (struct payload){ value, length };
}

struct payload payload_up_to_nul(struct payload payload)
{
	const u8 *nul =
		payload.value.size ? memchr(payload.value.bytes, 0, payload.value.size) : NULL;

	return nul ? payload_part(payload, 0, nul + 1 - payload.value.bytes) : payload;
}

void payload_write_bytes(struct decoder *d, struct payload payload, unsigned int flags)
{
	if (payload.value.size < MIN(payload.length, d->limits.string_limit + 1ULL))
		write_address(d->out, payload.value.address, d->rest);
	else
		decode_bytes(d, payload.value.bytes, payload.value.size, flags);
}

void payload_write_string(struct decoder *d, struct payload payload)
{
	size_t shown = MIN(payload.length, d->limits.string_limit);

	if (payload.value.size < MIN(payload.length, shown + 1))
		return write_address(d->out, payload.value.address, d->rest);

	bool ended = shown && !payload.value.bytes[shown - 1];
	bool cut = d->out->for_people ? !ended : shown < payload.length;

	write_string(d->out, payload.value.bytes, shown - ended, cut ? STRING_CUT : 0);
}

bool payload_require(struct decoder *d, struct payload payload, size_t size)
{
	if (payload.length < size)
		payload_write_bytes(d, payload, STRING_HEX);
	else if (payload.value.size < size)
		write_address(d->out, payload.value.address, d->rest);
	return payload.value.size >= size;
}

void decode_netlink_family_header(struct decoder *d, struct value value)
{
	decode_value(d, value);
}

static void decode_only_family(struct decoder *d, struct payload payload, const struct type *header)
{
	write_begin(d->out, GROUP_STRUCT);
	decode_members(d, value_part(payload.value, header, 0, 1));
	if (payload.length < header->size) {
		write_more(d->out, 0, ABSENT_BY_CHOICE);
	} else {
		write_quiet_field(d->out, "rest");
		write_address(d->out, payload.value.address + 1, d->rest);
	}
	write_end(d->out);
}

static void decode_rest(struct decoder *d, struct payload payload, const struct type *type)
{
	for (size_t i = 0; i < LENGTH_PARAMETER; i++)
		d->parameters[i] = type->parameters[i] ? evaluate(d, type->parameters[i]) : 0;
	d->parameters[LENGTH_PARAMETER] = payload.length;
	payload.value.type = type->inner;
	type->decoder(d, payload.value);
}

bool payload_decode(struct decoder *d, struct payload payload, const struct type *type)
{
	size_t size = payload.value.size;

	if (type->kind == KIND_CUSTOM && !type->size) {
		decode_rest(d, payload, type);
	} else if (type->decoder == decode_netlink_family_header && size && size < type->size) {
		decode_only_family(d, payload, type);
	} else if (payload_require(d, payload, type->size)) {
		decode_value(d, value_part(payload.value, type, 0, type->size));
		return true;
	}
	return false;
}

struct walk {
	struct payload payload;
	size_t offset;	/* of the next part */
	bool as_struct; /* members have names, and lie at their own offsets */
	bool written;
};

static bool decode_part(struct decoder *d, const struct member *member, struct walk *walk)
{
	size_t offset = walk->as_struct ? member->offset : walk->offset;
	struct payload part = payload_part(walk->payload, offset, SIZE_MAX);
	bool quiet = member->options & MEMBER_QUIET && part.value.size >= member->type->size;

	if (!part.length)
		return false;
	if (walk->as_struct)
		(quiet ? write_quiet_field : write_field)(d->out, member->name);
	d->member = member;
	walk->written = true;
	walk->offset += NLMSG_ALIGN(member->type->size);
	return payload_decode(d, part, member->type);
}

static bool walk_parts(struct decoder *d, const struct member *member, struct walk *walk)
{
	bool go_on = true;

	for (; go_on && member && member->kind != MEMBER_END; member++) {
		if (member->kind == MEMBER_IF || member->kind == MEMBER_SWITCH)
			go_on = walk_parts(d, chosen_branch(d, member), walk);
		else if (member->kind == MEMBER_VALUE && !(member->options & MEMBER_HIDDEN))
			go_on = decode_part(d, member, walk);
	}
	return go_on;
}

void payload_decode_parts(struct decoder *d, struct payload payload, const struct member *members)
{
	struct walk walk = { payload };

	walk_parts(d, members, &walk);
	if (!walk.written)
		payload_write_bytes(d, payload, STRING_HEX);
}

void decode_netlink_parts(struct decoder *d, struct value value)
{
	struct payload payload = payload_of(d, value);
	struct scope scope = { d->scope, d->memory, payload.value };

	d->scope = &scope;
	payload_decode_parts(d, payload, payload.value.type->members);
	d->scope = scope.outer;
}

void decode_netlink_measured(struct decoder *d, struct value value)
{
	struct payload payload = payload_of(d, value);
	u32 length = payload.length;
	struct scope scope = { d->scope,
			       d->memory,
			       { payload.value.type, 0, (const u8 *)&length, sizeof(length) } };

	d->scope = &scope;
	payload_decode_parts(d, payload, payload.value.type->members);
	d->scope = scope.outer;
}

/* The parameter is the size of what must be there. */
void decode_netlink_open_struct(struct decoder *d, struct value value)
{
	struct walk walk = { payload_of(d, value), .as_struct = true };
	struct scope scope = { d->scope, d->memory, walk.payload.value };

	if (!payload_require(d, walk.payload, d->parameters[0]))
		return;
	d->scope = &scope;
	write_begin(d->out, GROUP_STRUCT);
	walk_parts(d, scope.value.type->members, &walk);
	write_end(d->out);
	d->scope = scope.outer;
}

/* NLMSG_ALIGN would wrap round at 32 bits. */
static size_t aligned(size_t length)
{
	return (length + NLMSG_ALIGNTO - 1) / NLMSG_ALIGNTO * NLMSG_ALIGNTO;
}

/* A list of one element has no brackets. */
void payload_decode_list(struct decoder *d, struct payload payload,
			 const struct list_format *format, void *context)
{
	size_t header_size = format->header_size;
	size_t limit = format->whole || d->limits.verbose ? SIZE_MAX : d->limits.string_limit;
	bool bracketed = false;

	for (size_t count = 0; payload.length; count++) {
		size_t length = 0;

		if (count && payload.length >= header_size && payload.value.size < header_size) {
			write_more(d->out, payload.value.address, d->rest);
			break;
		}
		if (!payload_require(d, payload, header_size))
			break;
		if (count == limit) {
			write_more(d->out, 0, ABSENT_BY_CHOICE);
			break;
		}
		memcpy(&length, payload.value.bytes, format->length_size);

		struct payload element = payload_part(payload, 0, MAX(length, header_size));
		bool ends = length < (format->overlaps ? 1 : header_size);
		bool leaves_bytes = length < payload.length;

		payload = payload_part(payload, ends ? SIZE_MAX : aligned(length), SIZE_MAX);
		if (!count && (format->overlaps ? leaves_bytes : payload.length)) {
			write_begin(d->out, GROUP_ARRAY);
			bracketed = true;
		}
		format->decode(d, element, context);
	}
	if (bracketed)
		write_end(d->out);
}
