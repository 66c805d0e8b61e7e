#include "capture/network_names.h"

#include <linux/genetlink.h>
#include <linux/rtnetlink.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "event/definitions.h"

#define REPLY_SIZE (64 << 10)

enum {
	LINKS,
	FAMILIES,
	SOCKET_COUNT
};

/* Each socket gets a list at first, and then notices of changes in the same form. */
struct network_names {
	struct source source;
	struct pollfd sockets[SOCKET_COUNT];
	struct definitions known;
	_Alignas(struct nlmsghdr) char reply[REPLY_SIZE];
};

static int subscribe(int protocol, u32 group, const struct nlmsghdr *request)
{
	struct sockaddr_nl address = { AF_NETLINK, .nl_groups = 1U << (group - 1) };
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, protocol);

	if (fd >= 0 && !bind(fd, (struct sockaddr *)&address, sizeof(address)))
		send(fd, request, request->nlmsg_len, 0);
	return fd;
}

static const struct rtattr *find_attribute(const struct nlmsghdr *message, size_t header_size,
					   u16 type)
{
	const struct rtattr *next = (const void *)((const char *)NLMSG_DATA(message) + header_size);

	for (int rest = (int)NLMSG_PAYLOAD(message, header_size); RTA_OK(next, rest);
	     next = RTA_NEXT(next, rest)) {
		if (next->rta_type == type)
			return next;
	}
	return NULL;
}

static void define(struct network_names *names, struct buffer *batch, enum definition_kind kind,
		   u32 id, const struct rtattr *name)
{
	const char *known = defined_name(&names->known, kind, id);
	size_t start = batch->size;

	if (!name || (known && !strcmp(known, RTA_DATA(name))))
		return;
	add_definition(batch, kind, id, RTA_DATA(name), strnlen(RTA_DATA(name), RTA_PAYLOAD(name)));
	definitions_take(&names->known, (const void *)(batch->bytes + start));
}

static void take_message(struct network_names *names, int socket, const struct nlmsghdr *message,
			 struct buffer *batch)
{
	if (socket == LINKS && message->nlmsg_type == RTM_NEWLINK) {
		const struct ifinfomsg *link = NLMSG_DATA(message);

		define(names, batch, DEFINE_INTERFACE, link->ifi_index,
		       find_attribute(message, sizeof(*link), IFLA_IFNAME));
	} else if (socket == FAMILIES && message->nlmsg_type == GENL_ID_CTRL) {
		const struct rtattr *id = find_attribute(message, GENL_HDRLEN, CTRL_ATTR_FAMILY_ID);

		if (id)
			define(names, batch, DEFINE_NETLINK_FAMILY, *(const u16 *)RTA_DATA(id),
			       find_attribute(message, GENL_HDRLEN, CTRL_ATTR_FAMILY_NAME));
	}
}

static void take_changes(struct source *source, u64 now, struct buffer *batch)
{
	struct network_names *names = container_of(source, struct network_names, source);

	if (poll(names->sockets, SOCKET_COUNT, 0) <= 0)
		return;
	for (int i = 0; i < SOCKET_COUNT; i++) {
		for (ssize_t size;
		     (size = recv(names->sockets[i].fd, names->reply, REPLY_SIZE, 0)) > 0;) {
			for (const struct nlmsghdr *next = (const void *)names->reply;
			     NLMSG_OK(next, size); next = NLMSG_NEXT(next, size))
				take_message(names, i, next, batch);
		}
	}
}

/* Without netlink, numbers stay numbers. */
static void start(struct source *source, const struct targets *targets, struct buffer *batch)
{
	struct network_names *names = container_of(source, struct network_names, source);
	struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
	} links = { { sizeof(links), RTM_GETLINK, NLM_F_REQUEST | NLM_F_DUMP } };
	struct {
		struct nlmsghdr header;
		struct genlmsghdr command;
	} families = { { sizeof(families), GENL_ID_CTRL, NLM_F_REQUEST | NLM_F_DUMP },
		       { CTRL_CMD_GETFAMILY, 1 } };

	names->sockets[LINKS].fd = subscribe(NETLINK_ROUTE, RTNLGRP_LINK, &links.header);
	names->sockets[FAMILIES].fd = subscribe(NETLINK_GENERIC, GENL_ID_CTRL, &families.header);
	take_changes(source, 0, batch);
}

static void free_names(struct source *source)
{
	struct network_names *names = container_of(source, struct network_names, source);

	for (int i = 0; i < SOCKET_COUNT; i++)
		release_fd(&names->sockets[i].fd);
	definitions_free(&names->known);
	free(names);
}

static const struct reader_steps reader_steps = { .start = start };
static const struct drainer_steps drainer_steps = { .poll = take_changes };

struct source *network_names_new(void)
{
	struct network_names *names = allocate(1, sizeof(*names));

	names->source = (struct source){ .reader = &reader_steps, &drainer_steps, free_names };
	for (int i = 0; i < SOCKET_COUNT; i++)
		names->sockets[i] = (struct pollfd){ -1, POLLIN };
	return &names->source;
}
