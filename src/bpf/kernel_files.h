/* The kernel types behind a descriptor. */
#pragma once

#include "bpf/kernel.h"

#define S_ISSOCK(mode) (((mode)&0170000) == 0140000)
#define S_ISREG(mode) (((mode)&0170000) == 0100000)
#define S_ISCHR(mode) (((mode)&0170000) == 0020000)
#define S_ISBLK(mode) (((mode)&0170000) == 0060000)

/* One of these two bits, by the kernel's version. The other has had several meanings. */
#define FMODE_MAY_BE_BACKING (3 << 24)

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
	u32 s_dev;
	unsigned long s_magic;
};

struct inode {
	unsigned short i_mode;
	struct super_block *i_sb;
	unsigned long i_ino;
	long long i_size;
	u32 i_rdev, i_nlink, i_generation;
	void *i_private;
};

struct hlist_bl_node {
	void *pprev;
};

struct qstr {
	u32 len;
	u64 hash_len;
	const unsigned char *name;
};

struct dentry {
	struct hlist_bl_node d_hash;
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	struct super_block *d_sb;
};

struct vfsmount {
	struct dentry *mnt_root;
	struct super_block *mnt_sb;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct backing_file {
	struct path user_path;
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

static __always_inline struct mount *mount_of(const struct path *path)
{
	return (void *)PEEK(path, mnt) - bpf_core_field_offset(((struct mount *)0)->mnt);
}

/* An overlay maps the file of a layer. From Linux 6.7 on, that file's path is the layer's too. */
static __always_inline const struct path *mapped_path(struct file *file)
{
	struct backing_file *backing = (void *)file;

	if (bpf_core_field_exists(backing->user_path) &&
	    PEEK(file, f_mode) & FMODE_MAY_BE_BACKING) {
		const struct path *path = ADDRESS_OF(backing, user_path);
		struct super_block *filesystem = BPF_CORE_READ(path, dentry, d_sb);

		if (filesystem && filesystem == BPF_CORE_READ(path, mnt, mnt_sb))
			return path;
	}
	return ADDRESS_OF(file, f_path);
}

/* A socket's node that was opened with O_PATH has none, and reads as zeros. */
static __always_inline struct sock *sock_of(struct file *file)
{
	struct socket *socket = PEEK(file, private_data);

	return PEEK(socket, sk);
}
