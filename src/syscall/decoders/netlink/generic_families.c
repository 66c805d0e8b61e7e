/* Generic netlink numbers its families as they register, so the running kernel has their names. */
#include <linux/genetlink.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "syscall/decoder.h"

struct family_request {
	struct nlmsghdr header;
	struct genlmsghdr command;
	struct nlattr attribute;
	u16 id;
	u16 padding;
};

/* The name is the reply's first attribute. */
struct family_reply {
	struct nlmsghdr header;
	struct genlmsghdr command;
	struct nlattr attribute;
	char name[GENL_NAMSIZ];
};

/* Asking by number, unlike by name, never loads a module. */
static void ask_for_name(u16 id, char name[GENL_NAMSIZ])
{
	struct family_request request = {
		{ sizeof(request), GENL_ID_CTRL, NLM_F_REQUEST },
		{ CTRL_CMD_GETFAMILY, 1 },
		{ NLA_HDRLEN + sizeof(id), CTRL_ATTR_FAMILY_ID },
		id,
	};
	struct family_reply reply;
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_GENERIC);

	if (fd < 0)
		return;
	if (send(fd, &request, sizeof(request), 0) == sizeof(request) &&
	    recv(fd, &reply, sizeof(reply), 0) == sizeof(reply) &&
	    reply.header.nlmsg_type == GENL_ID_CTRL &&
	    reply.attribute.nla_type == CTRL_ATTR_FAMILY_NAME)
		memcpy(name, reply.name, strnlen(reply.name, GENL_NAMSIZ - 1));
	close(fd);
}

static const char *family_name(u64 id)
{
	static char names[GENL_MAX_ID + 1][GENL_NAMSIZ];

	if (id < GENL_MIN_ID || id > GENL_MAX_ID)
		return NULL;
	if (!names[id][0])
		ask_for_name(id, names[id]);
	return names[id][0] ? names[id] : NULL;
}

void decode_genl_family(struct decoder *d, struct value value)
{
	u64 id = value_number(value);
	const char *name = enum_name(value.type, id) ?: family_name(id);

	write_constant(d->out,
		       (struct constant){ id, NUMBER_HEX, name, value.type->names->unknown });
}
