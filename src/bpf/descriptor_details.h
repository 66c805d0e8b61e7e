/* What lies behind a socket or a special file, beyond its path. */
#pragma once

#include "abi/descriptor.h"
#include "bpf/direct_reads.h"
#include "bpf/pids.h"

#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define AF_NETLINK 16
#define PTMX_DEVICE (5 << 20 | 2)
#define EFD_SEMAPHORE 1

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct sockaddr_un {
	u16 sun_family;
};

struct unix_address {
	int len;
	struct sockaddr_un name[];
};

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
};

struct netlink_sock {
	u32 portid;
};

struct eventfd_ctx {
	u64 count;
	unsigned int flags;
	int id;
};

struct tty_struct {
	int index;
};

struct tty_file_private {
	struct tty_struct *tty;
};

#pragma clang attribute pop

static __always_inline void describe_inet(struct descriptor_detail *detail, struct sock *sock,
					  bool version_6)
{
	detail->inet.local_port = PEEK(sock, __sk_common.skc_num);
	detail->inet.remote_port = __builtin_bswap16(PEEK(sock, __sk_common.skc_dport));
	if (!version_6) {
		*(u32 *)detail->inet.local = PEEK(sock, __sk_common.skc_rcv_saddr);
		*(u32 *)detail->inet.remote = PEEK(sock, __sk_common.skc_daddr);
	} else if (bpf_core_field_exists(sock->__sk_common.skc_v6_daddr)) {
		bpf_probe_read_kernel(detail->inet.local, sizeof(detail->inet.local),
				      ADDRESS_OF(sock, __sk_common.skc_v6_rcv_saddr));
		bpf_probe_read_kernel(detail->inet.remote, sizeof(detail->inet.remote),
				      ADDRESS_OF(sock, __sk_common.skc_v6_daddr));
	}
	detail->inet.state = PEEK(sock, __sk_common.skc_state);
}

static __always_inline void describe_unix(struct descriptor_detail *detail, struct unix_sock *sock)
{
	struct unix_address *address = PEEK(sock, addr);
	struct file *peer = PEEK(PEEK(PEEK(sock, peer), sk_socket), file);
	u64 size = PEEK(address, len) - sizeof(u16);

	detail->local.peer_inode = PEEK(PEEK(peer, f_inode), i_ino);
	barrier_var(size);
	if (address && size <= UNIX_PATH_SIZE + 1) {
		size = size < UNIX_PATH_SIZE ? size : UNIX_PATH_SIZE;
		bpf_probe_read_kernel(detail->local.path, size,
				      ADDRESS_OF(address, name) + sizeof(u16));
		detail->local.path_size = size;
	}
}

static __always_inline void describe_socket(struct descriptor_detail *detail, struct sock *sock)
{
	u16 family = PEEK(sock, __sk_common.skc_family);

	if (family == AF_INET || family == AF_INET6)
		describe_inet(detail, sock, family == AF_INET6);
	else if (family == AF_UNIX && bpf_core_type_exists(struct unix_sock))
		describe_unix(detail, (struct unix_sock *)sock);
	else if (family == AF_NETLINK)
		detail->netlink_port = PEEK((struct netlink_sock *)sock, portid);
}

/* Once it has been reaped, its number may be another's. */
static __always_inline u32 living_pid(struct pid *pid)
{
	return task_with(pid, ID_THREAD) ? pid_number(pid) : 0;
}

/* Files without a directory are told apart by their label, such as "[eventfd]". */
static __always_inline bool has_label(struct file *file, const char start[static 4])
{
	u32 label = 0;

	bpf_probe_read_kernel(&label, sizeof(label), PEEK(PEEK(file, f_path.dentry), d_name.name));
	return label == (u32)(start[0] | start[1] << 8 | start[2] << 16 | start[3] << 24);
}

/* NULL unless it is a pidfd. */
static __always_inline struct pid *pid_behind(struct file *file)
{
	struct inode *inode = PEEK(file, f_inode);
	u32 magic = PEEK(PEEK(inode, i_sb), s_magic);

	if (magic == PIDFS_MAGIC)
		return PEEK(inode, i_private);
	return magic == ANON_INODE_FS_MAGIC && has_label(file, "[pid") ? PEEK(file, private_data)
								       : NULL;
}

/* Returns false if there is nothing to add. The reader knows from the file's kind what to use. */
static __always_inline bool describe_detail(struct descriptor_detail *detail, struct file *file)
{
	struct inode *inode = FAST_PEEK(file, f_inode);
	void *private = FAST_PEEK(file, private_data);
	u32 magic = FAST_PEEK(FAST_PEEK(inode, i_sb), s_magic);

	__builtin_memset(detail, 0, sizeof(*detail));
	if (magic == SOCKFS_MAGIC) {
		describe_socket(detail, sock_of(file));
	} else if (magic == PIDFS_MAGIC) {
		detail->pid = living_pid(PEEK(inode, i_private));
	} else if (private && S_ISCHR(FAST_PEEK(inode, i_mode)) &&
		   FAST_PEEK(inode, i_rdev) == PTMX_DEVICE) {
		detail->pty_index = PEEK(PEEK((struct tty_file_private *)private, tty), index);
	} else if (magic != ANON_INODE_FS_MAGIC) {
		return false;
	} else if (has_label(file, "[pid")) {
		detail->pid = living_pid(private);
	} else if (has_label(file, "[sig")) {
		/* The kernel keeps the signals that the descriptor does not take. */
		bpf_probe_read_kernel(&detail->signal_mask, sizeof(u64), private);
		detail->signal_mask = ~detail->signal_mask;
	} else if (bpf_core_type_exists(struct eventfd_ctx)) {
		struct eventfd_ctx *event = private;

		detail->event.count = PEEK(event, count);
		detail->event.id = PEEK(event, id);
		detail->event.semaphore = PEEK(event, flags) & EFD_SEMAPHORE;
	}
	return true;
}
