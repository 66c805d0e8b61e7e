/* The kernel types behind a descriptor. */
#pragma once

#include "bpf/kernel.h"

#define S_ISSOCK(mode) (((mode)&0170000) == 0140000)
#define S_ISCHR(mode) (((mode)&0170000) == 0020000)
#define S_ISBLK(mode) (((mode)&0170000) == 0060000)

#define ADDRESS_OF(pointer, member) ((void *)(pointer) + bpf_core_field_offset((pointer)->member))

/* Reads a member through a pointer whose type the verifier does not know. */
#define PEEK(pointer, member)                     \
	({                                        \
		typeof(pointer) base = (pointer); \
		BPF_CORE_READ(base, member);      \
	})

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct file {
	unsigned int f_mode;
	struct path f_path;
	struct inode *f_inode;
	void *private_data;
};

struct super_block {
	unsigned long s_magic;
};

struct inode {
	unsigned short i_mode;
	struct super_block *i_sb;
	unsigned long i_ino;
	u32 i_rdev;
	void *i_private;
};

struct hlist_bl_node {
	void *pprev;
};

struct qstr {
	u32 len;
	const unsigned char *name;
};

struct dentry {
	struct hlist_bl_node d_hash;
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct proc_ns_operations {
	const char *name;
};

struct ns_common {
	const struct proc_ns_operations *ops;
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct in6_addr {
	u8 in6_u;
};

struct sock_common {
	u32 skc_daddr;
	u32 skc_rcv_saddr;
	u16 skc_dport;
	u16 skc_num;
	unsigned short skc_family;
	unsigned char skc_state;
	struct in6_addr skc_v6_daddr;
	struct in6_addr skc_v6_rcv_saddr;
};

struct sock {
	struct sock_common __sk_common;
	u16 sk_protocol;
	struct socket *sk_socket;
};

struct socket {
	struct file *file;
	struct sock *sk;
};

#pragma clang attribute pop

/* A socket's node that was opened with O_PATH has none, and reads as zeros. */
static __always_inline struct sock *sock_of(struct file *file)
{
	struct socket *socket = PEEK(file, private_data);

	return PEEK(socket, sk);
}
