#include "capture/process/descriptors.h"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/proc_ids.h"
#include "base/scoped.h"
#include "base/text.h"
#include "capture/process/proc.h"
#include "capture/process/task_ids.h"

#define PTMX_DEVICE (5 << 20 | 2)

union address {
	struct sockaddr any;
	struct sockaddr_in inet;
	struct sockaddr_in6 inet6;
	struct sockaddr_un local;
	struct sockaddr_nl netlink;
	struct sockaddr_storage storage;
};

static int socket_option(int socket, int level, int name)
{
	int value = 0;

	getsockopt(socket, level, name, &value, &(socklen_t){ sizeof(value) });
	return value;
}

static u16 take_endpoint(const union address *address, u8 bytes[16])
{
	if (address->any.sa_family == AF_INET6)
		memcpy(bytes, &address->inet6.sin6_addr, sizeof(address->inet6.sin6_addr));
	else
		memcpy(bytes, &address->inet.sin_addr, sizeof(address->inet.sin_addr));
	return ntohs(address->inet.sin_port);
}

static u32 unix_peer_of(u32 inode)
{
	struct {
		struct nlmsghdr header;
		struct unix_diag_req query;
	} request = { { sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST },
		      { AF_UNIX, .udiag_states = ~0U, inode, UDIAG_SHOW_PEER, { ~0U, ~0U } } };
	struct {
		struct nlmsghdr header;
		struct unix_diag_msg socket;
		struct rtattr attribute;
		u32 peer;
	} reply = { 0 };
	SCOPED_FD int fd =
		socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);

	if (send(fd, &request, sizeof(request), 0) > 0)
		recv(fd, &reply, sizeof(reply), 0);
	return reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
			       reply.attribute.rta_type == UNIX_DIAG_PEER
		       ? reply.peer
		       : 0;
}

static void detail_socket(int socket, struct described_file *file)
{
	struct descriptor_detail *detail = &file->detail;
	union address own = { 0 }, peer = { 0 };
	socklen_t size = sizeof(own);

	getsockname(socket, &own.any, &size);
	if (file->info.family == AF_INET || file->info.family == AF_INET6) {
		/* Unlike getpeername(), this answers while a connection is being made. */
		socklen_t peer_size = size;

		getsockopt(socket, SOL_SOCKET, SO_PEERNAME, &peer, &peer_size);
		detail->inet.local_port = take_endpoint(&own, detail->inet.local);
		detail->inet.remote_port = take_endpoint(&peer, detail->inet.remote);
		if (file->info.protocol == IPPROTO_TCP)
			detail->inet.state = (u8)socket_option(socket, IPPROTO_TCP, TCP_INFO);
	} else if (file->info.family == AF_UNIX) {
		size -= offsetof(struct sockaddr_un, sun_path);
		detail->local.path_size = size < UNIX_PATH_SIZE ? size : UNIX_PATH_SIZE;
		memcpy(detail->local.path, own.local.sun_path, detail->local.path_size);
		detail->local.peer_inode = unix_peer_of(file->info.inode);
	} else if (file->info.family == AF_NETLINK) {
		detail->netlink_port = own.netlink.nl_pid;
	}
	file->has_detail = true;
}

static void set_label(struct described_file *file, u32 magic, const char *label)
{
	file->name_size = strlen(label) + 1;
	memmove(file->name, label, file->name_size);
	file->info.magic = magic;
	file->info.flags = DESCRIPTOR_NAMED | DESCRIPTOR_PSEUDO;
}

/* Only a copy of the descriptor can be asked. */
static void describe_socket(pid_t pid, int fd, const char *link, bool with_detail,
			    struct described_file *file)
{
	char protocol[64] = "";
	SCOPED_FD int process = (int)syscall(SYS_pidfd_open, pid, 0);
	SCOPED_FD int socket = (int)syscall(SYS_pidfd_getfd, process, fd, 0);

	getxattr(link, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	set_label(file, SOCKFS_MAGIC, protocol);
	if (socket >= 0) {
		file->info.family = socket_option(socket, SOL_SOCKET, SO_DOMAIN);
		file->info.protocol = socket_option(socket, SOL_SOCKET, SO_PROTOCOL);
		if (with_detail)
			detail_socket(socket, file);
	}
}

static void detail_special_file(pid_t tid, int fd, struct described_file *file)
{
	struct descriptor_detail *detail = &file->detail;
	char name[32], text[1024];

	snprintf(name, sizeof(name), "fdinfo/%d", fd);
	file->has_detail = proc_read(tid, name, text, sizeof(text));
	if (file->info.device == PTMX_DEVICE) {
		detail->pty_index = proc_number(text, "tty-index", 10);
	} else if (!strcmp(file->name, "[pidfd]")) {
		s64 pid = (s64)proc_number(text, "Pid", 10);

		detail->pid = pid > 0 ? id_from_proc((pid_t)pid) : 0;
	} else if (!strcmp(file->name, "[signalfd]")) {
		detail->signal_mask = proc_number(text, "sigmask", 16);
	} else {
		detail->event.count = proc_number(text, "eventfd-count", 16);
		detail->event.id = proc_number(text, "eventfd-id", 10);
		detail->event.semaphore = proc_number(text, "eventfd-semaphore", 10);
	}
}

static void take_deletion(struct described_file *file, const struct stat *status)
{
	static const char deleted[] = " (deleted)";
	struct stat named;

	if (file->name_size <= strlen(deleted) ||
	    strcmp(file->name + file->name_size - strlen(deleted), deleted) != 0 ||
	    (status->st_nlink && !lstat(file->name, &named)))
		return;
	file->name_size -= strlen(deleted);
	file->info.flags |= DESCRIPTOR_DELETED;
}

bool describe_descriptor(pid_t pid, pid_t tid, int fd, bool with_detail,
			 struct described_file *file)
{
	static const char anonymous[] = "anon_inode:";
	struct stat status;
	char link[64];

	snprintf(link, sizeof(link), fd == DESCRIPTOR_CWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d",
		 proc_id(tid), fd);

	ssize_t size = readlink(link, file->name, sizeof(file->name) - 1);

	if (size < 0 || stat(link, &status))
		return false;
	file->name[size] = '\0';
	file->name_size = size;
	file->has_detail = false;
	memset(&file->detail, 0, sizeof(file->detail));
	file->info = (struct descriptor_info){
		.inode = status.st_ino,
		.device = major(status.st_rdev) << 20 | minor(status.st_rdev),
		.mode = status.st_mode,
		.flags = DESCRIPTOR_NAMED | DESCRIPTOR_LINK,
	};
	if (starts_with(file->name, "socket:"))
		describe_socket(pid, fd, link, with_detail, file);
	else if (starts_with(file->name, anonymous))
		set_label(file, ANON_INODE_FS_MAGIC, file->name + strlen(anonymous));
	else
		take_deletion(file, &status);
	if (with_detail && (file->info.magic == ANON_INODE_FS_MAGIC ||
			    (S_ISCHR(status.st_mode) && file->info.device == PTMX_DEVICE)))
		detail_special_file(tid, fd, file);
	return true;
}

bool describe_foreign_descriptor(pid_t user, struct task_id owner, int fd, bool with_detail,
				 struct described_file *file)
{
	pid_t tid = 0;

	if (owner.role != ID_PIDFD)
		tid = outer_id_of(user, (struct task_id){ ID_THREAD, owner.number });
	else if (describe_descriptor(user, user, owner.number, true, file) &&
		 !strcmp(file->name, "[pidfd]"))
		tid = (pid_t)file->detail.pid;
	return tid > 0 && fd >= 0 &&
	       describe_descriptor(proc_process_of(tid), tid, fd, with_detail, file);
}
