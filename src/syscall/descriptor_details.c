#include "syscall/descriptor_details.h"

#include <arpa/inet.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "event/names.h"

#define KERNEL_MINOR_BITS 20
#define TCP_STATE_CLOSED 7

static void add_endpoint(struct buffer *text, int family, const u8 *address, u16 port)
{
	char numbers[INET6_ADDRSTRLEN];

	inet_ntop(family, address, numbers, sizeof(numbers));
	buffer_printf(text, family == AF_INET6 ? "[%s]:%u" : "%s:%u", numbers, port);
}

/* Returns false for a socket that is in none of the kernel's tables, which shows its inode. */
static bool add_inet(struct buffer *text, const struct descriptor_info *info,
		     const struct descriptor_detail *detail)
{
	if (!detail->inet.local_port ||
	    (info->protocol == IPPROTO_TCP && detail->inet.state == TCP_STATE_CLOSED &&
	     detail->inet.remote_port))
		return false;
	add_endpoint(text, info->family, detail->inet.local, detail->inet.local_port);
	if (detail->inet.remote_port) {
		buffer_add_text(text, "->");
		add_endpoint(text, info->family, detail->inet.remote, detail->inet.remote_port);
	}
	return true;
}

static bool add_unix(struct buffer *text, struct descriptor *descriptor,
		     const struct descriptor_info *info, const struct descriptor_detail *detail)
{
	size_t size = MIN(detail->local.path_size, UNIX_PATH_SIZE);

	buffer_printf(text, "%llu", info->inode);
	if (detail->local.peer_inode)
		buffer_printf(text, "->%llu", detail->local.peer_inode);
	descriptor->is_linked = detail->local.peer_inode;
	if (*detail->local.path)
		size = strnlen(detail->local.path, size);
	/* Many programs bind an abstract name with all of the struct's padding. */
	while (size > 1 && !detail->local.path[size - 1])
		size--;
	descriptor->socket_name = detail->local.path;
	descriptor->socket_name_size = size;
	return true;
}

static bool add_netlink(const struct decoder *d, struct buffer *text,
			const struct descriptor_info *info, const struct descriptor_detail *detail)
{
	const char *name = enum_name(type_of(d, TYPE_netlink_protocol), info->protocol);

	if (!detail->netlink_port)
		return false;
	if (name)
		buffer_printf(text, "%s:%u", name + strlen("NETLINK_"), detail->netlink_port);
	else
		buffer_printf(text, "%u", info->protocol);
	return true;
}

static void add_socket(const struct decoder *d, struct buffer *text, struct descriptor *descriptor,
		       const struct descriptor_info *info, const struct descriptor_detail *detail)
{
	bool known = false;

	buffer_add_text(text, ":[");
	if (info->family == AF_INET || info->family == AF_INET6)
		known = descriptor->is_linked = add_inet(text, info, detail);
	else if (info->family == AF_UNIX)
		known = add_unix(text, descriptor, info, detail);
	else if (info->family == AF_NETLINK)
		known = add_netlink(d, text, info, detail);
	if (info->family != AF_NETLINK)
		descriptor->socket_inode = info->inode;
	if (!known)
		buffer_printf(text, "%llu", info->inode);
	buffer_add_char(text, ']');
}

static void add_signals(struct buffer *text, u64 set)
{
	bool inverted = __builtin_popcountll(set) >= SIGNAL_COUNT * 2 / 3;
	const char *separator = "";

	buffer_add_text(text, inverted ? "signalfd:~[" : "signalfd:[");
	for (int bit = 0; bit < SIGNAL_COUNT; bit++) {
		if ((set >> bit & 1) != inverted) {
			buffer_printf(text, "%s%s", separator,
				      signal_name(bit + 1) + strlen("SIG"));
			separator = " ";
		}
	}
	buffer_add_char(text, ']');
}

static void add_device(struct buffer *text, const struct descriptor_info *info,
		       const struct descriptor_detail *detail)
{
	buffer_printf(text, "%s %u:%u", S_ISCHR(info->mode) ? "char" : "block",
		      info->device >> KERNEL_MINOR_BITS,
		      info->device & ((1U << KERNEL_MINOR_BITS) - 1));
	if (detail)
		buffer_printf(text, " @/dev/pts/%u", detail->pty_index);
}

void add_descriptor_details(const struct decoder *d, struct descriptor *descriptor,
			    const struct descriptor_info *info, const char *label,
			    const struct descriptor_detail *detail, struct buffer *text)
{
	unsigned int kinds = d->limits.details;

	if (kinds & DETAIL_DEVICE && (S_ISCHR(info->mode) || S_ISBLK(info->mode))) {
		add_device(text, info, detail);
		descriptor->device = buffer_text(text);
		return;
	}
	if (!detail)
		return;
	if (kinds & DETAIL_SOCKET && info->magic == SOCKFS_MAGIC) {
		buffer_add_text(text, label);
		add_socket(d, text, descriptor, info, detail);
	} else if (kinds & DETAIL_PIDFD && !strcmp(descriptor->path, "anon_inode:[pidfd]")) {
		descriptor->pid = detail->pid;
		if (detail->pid)
			buffer_printf(text, "pid:%u", detail->pid);
		else
			buffer_add_text(text, descriptor->path);
	} else if (kinds & DETAIL_SIGNALFD && !strcmp(label, "[signalfd]")) {
		add_signals(text, detail->signal_mask);
	} else if (kinds & DETAIL_EVENTFD && !strcmp(label, "[eventfd]")) {
		buffer_printf(text, "{eventfd-count=%#llx, eventfd-id=%u, eventfd-semaphore=%u}",
			      detail->event.count, detail->event.id, detail->event.semaphore);
	}
	descriptor->details = text->size ? buffer_text(text) : NULL;
}
