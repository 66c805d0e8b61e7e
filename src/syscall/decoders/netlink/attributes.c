/* Lists of attributes, and the next hops of a route, which are laid out alike. */
#include <linux/rtnetlink.h>
#include <string.h>

#include "base/memory.h"
#include "syscall/decoders/netlink/payload.h"
#include "syscall/decoders/shared.h"

#define KIND_SIZE 16

struct attribute_list {
	struct scope scope;
	struct {
		u32 type;
		u32 length;
		u32 flags;
	} current;		      /* what the description's first members read */
	char kinds[2][KIND_SIZE + 1]; /* names that decide how later attributes are read */
};

static void write_type_flag(struct decoder *d, u16 type, u16 flag, const char *name)
{
	if (type & flag)
		write_constant(d->out, (struct constant){ flag, NUMBER_HEX, name });
}

static void write_header(struct decoder *d, struct nlattr header, const struct type *names)
{
	bool flagged = header.nla_type & ~NLA_TYPE_MASK;

	write_begin(d->out, GROUP_STRUCT);
	write_member(d, "nla_len", TYPE_u64, header.nla_len);
	write_field(d->out, "nla_type");
	if (flagged || !d->out->for_people)
		write_begin(d->out, GROUP_OR);
	write_type_flag(d, header.nla_type, NLA_F_NESTED, "NLA_F_NESTED");
	write_type_flag(d, header.nla_type, NLA_F_NET_BYTEORDER, "NLA_F_NET_BYTEORDER");
	decode_number(d, names, header.nla_type & NLA_TYPE_MASK);
	if (flagged || !d->out->for_people)
		write_end(d->out);
	write_end(d->out);
}

static void decode_attribute(struct decoder *d, struct payload attribute, void *context)
{
	const struct member *members = attribute.value.type->members;
	struct payload payload = payload_part(attribute, NLA_HDRLEN, SIZE_MAX);
	struct attribute_list *list = context;
	struct nlattr header;

	memcpy(&header, attribute.value.bytes, sizeof(header));
	if (!payload.length)
		return write_header(d, header, members->type);
	list->current.type = header.nla_type & NLA_TYPE_MASK;
	list->current.length = payload.length;
	list->current.flags = header.nla_type & ~NLA_TYPE_MASK;
	write_begin(d->out, GROUP_ARRAY);
	write_header(d, header, members->type);
	payload_decode_parts(d, payload, members + 1);
	write_end(d->out);
}

void decode_netlink_attributes(struct decoder *d, struct value value)
{
	static const struct list_format format = { NLA_HDRLEN, sizeof(u16),
						   .decode = decode_attribute };
	struct payload payload = payload_of(d, value);
	struct attribute_list list = { { d->scope, d->memory } };

	list.scope.value = (struct value){ payload.value.type, 0, (const u8 *)&list.current,
					   sizeof(list.current) };
	d->scope = &list.scope;
	payload_decode_list(d, payload, &format, &list);
	d->scope = list.scope.outer;
}

/*
 * For the decoder of an attribute. Its parameters say which kind, and how many lists further out.
 */
static char *kind_of(const struct decoder *d)
{
	const struct scope *scope = d->scope;

	for (u64 up = d->parameters[1]; up; up--)
		scope = scope->outer;
	return container_of(scope, struct attribute_list, scope)->kinds[!!d->parameters[0]];
}

/* A name that is too long, or cannot be read, is no kind. */
static void remember_kind(const struct decoder *d, struct payload name)
{
	char *kind = memset(kind_of(d), 0, KIND_SIZE + 1);

	if (name.length <= KIND_SIZE && name.value.size == name.length)
		memcpy(kind, name.value.bytes, name.length);
}

void decode_netlink_link_kind(struct decoder *d, struct value value)
{
	remember_kind(d, payload_up_to_nul(payload_of(d, value)));
	decode_netlink_name(d, value);
}

void decode_netlink_family_name(struct decoder *d, struct value value)
{
	remember_kind(d, payload_of(d, value));
	decode_netlink_string(d, value);
}

/* The struct has a member for each kind that is known, under its name, and may have `other`. */
void decode_netlink_by_kind(struct decoder *d, struct value value)
{
	struct payload payload = payload_of(d, value);
	const struct type *type = value_field(payload.value, kind_of(d)).type
					  ?: value_field(payload.value, "other").type;

	if (type)
		payload_decode(d, payload, type);
	else
		payload_write_bytes(d, payload, STRING_HEX);
}

static void decode_next_hop(struct decoder *d, struct payload hop, void *context)
{
	bool has_attributes = hop.length > sizeof(struct rtnexthop);

	if (has_attributes)
		write_begin(d->out, GROUP_ARRAY);
	payload_decode(d, hop, context);
	if (has_attributes)
		write_end(d->out);
}

void decode_netlink_next_hops(struct decoder *d, struct value value)
{
	static const struct list_format format = { sizeof(struct rtnexthop), sizeof(u16),
						   .whole = true, .overlaps = true,
						   .decode = decode_next_hop };
	struct payload payload = payload_of(d, value);

	payload_decode_list(d, payload, &format, (void *)payload.value.type);
}
