/* FETCH_DESCRIPTOR: what a descriptor refers to, a path component a turn. */
#pragma once

#include "abi/descriptor.h"
#include "bpf/descriptor_details.h"
#include "bpf/direct_reads.h"

#define PATH_SIZE_LIMIT 8192

enum {
	WALK_DENTRY,
	WALK_MOUNT,
	WALK_MOUNT_ROOT
};

/* What a path needs of a dentry. */
struct link {
	struct dentry *parent;
	const void *name;
	u32 name_size; /* or a large number if it is unknown */
	bool is_hashed;
};

/* In words. Only so much is copied, as Linux 6.1 leaves the plans 128 bytes of stack. */
#define DENTRY_PART_START 2
#define DENTRY_PART_SIZE 4
#define DENTRY_WORD(dentry, member) \
	(bpf_core_field_offset((dentry)->member) / 8 - DENTRY_PART_START)

#define DENTRY_MEMBER(part, dentry, member)                                      \
	(DENTRY_WORD(dentry, member) < DENTRY_PART_SIZE                          \
		 ? (typeof((dentry)->member))(part)[DENTRY_WORD(dentry, member)] \
		 : PEEK(dentry, member))

static __always_inline struct link link_of(struct dentry *dentry)
{
	if (reads_directly()) {
		dentry = READABLE(dentry);
		return (struct link){ dentry->d_parent, dentry->d_name.name, dentry->d_name.len,
				      dentry->d_hash.pprev };
	}

	/* The helper costs the same whatever the size, and these members lie close together. */
	u64 part[DENTRY_PART_SIZE];

	bpf_probe_read_kernel(part, sizeof(part), (u64 *)dentry + DENTRY_PART_START);
	return (struct link){ DENTRY_MEMBER(part, dentry, d_parent),
			      DENTRY_MEMBER(part, dentry, d_name.name), DESCRIPTOR_NAME_SIZE,
			      DENTRY_MEMBER(part, dentry, d_hash.pprev) };
}

static __always_inline void enter_mount(struct fetch_state *state, struct mount *mount,
					struct dentry *dentry)
{
	state->walk[WALK_DENTRY] = (u64)dentry;
	state->walk[WALK_MOUNT] = (u64)mount;
	state->walk[WALK_MOUNT_ROOT] = (u64)FAST_PEEK(mount, mnt.mnt_root);
}

static __always_inline struct file *file_of(struct task_struct *task, u32 fd)
{
	struct fdtable *table = task->files->fdt;
	struct file *file = NULL;

	if (fd >= table->max_fds)
		return NULL;
	if (reads_directly())
		return *READABLE(READABLE(table)->fd + fd);
	bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + fd);
	return file;
}

static __always_inline struct task_id owner_of(struct fetch_state *state,
					       const struct fetch_step *step)
{
	return (struct task_id){ SETTING(describes_paths) ? step->constant : ID_CALLER,
				 FETCH_R(state, step->b) };
}

static __always_inline u64 key_of(struct fetch_state *state, const struct fetch_step *step)
{
	return descriptor_key(owner_of(state, step), FETCH_R(state, step->a));
}

static __always_inline struct file *foreign_file(struct task_id owner, u32 fd)
{
	struct task_struct *caller = bpf_get_current_task_btf();
	struct pid *pid = owner.role == ID_PIDFD ? pid_behind(file_of(caller, owner.number))
						 : find_pid(PEEK(caller, thread_pid), owner.number);
	struct task_struct *task = task_with(pid, ID_THREAD);
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);

	return fd < PEEK(table, max_fds) ? (struct file *)word_at(PEEK(table, fd) + fd) : NULL;
}

static __always_inline void append_name(struct fetch_state *state, u8 *buffer, struct piece *piece,
					const void *name)
{
	u8 *end = fetch_place(buffer, state->used + sizeof(*piece) + piece->size);
	long size = bpf_probe_read_kernel_str(end, DESCRIPTOR_NAME_SIZE, name);

	if (size > 0)
		piece->size += size;
}

static __always_inline void append_link(struct fetch_state *state, u8 *buffer, struct piece *piece,
					struct link link)
{
	struct short_name {
		u64 words[4];
	};
	u64 size = link.name_size;

	barrier_var(size);
	if (!reads_directly() || size >= sizeof(struct short_name))
		return append_name(state, buffer, piece, link.name);

	u8 *end = fetch_place(buffer, state->used + sizeof(*piece) + piece->size);

	*(struct short_name *)end = *READABLE((const struct short_name *)link.name);
	end[size] = 0;
	piece->size += size + 1;
}

/* Returns true at the root, or when the path is too long to finish. */
static __always_inline bool climb(struct fetch_state *state, u8 *buffer, struct piece *piece)
{
	struct descriptor_info *info = (struct descriptor_info *)(piece + 1);
	struct dentry *dentry = (struct dentry *)state->walk[WALK_DENTRY];
	struct mount *mount = (struct mount *)state->walk[WALK_MOUNT];

	if ((u64)dentry == state->walk[WALK_MOUNT_ROOT]) {
		struct mount *above = FAST_PEEK(mount, mnt_parent);

		if (above == mount) {
			info->flags |= DESCRIPTOR_NAMED;
			return true;
		}
		enter_mount(state, above, FAST_PEEK(mount, mnt_mountpoint));
		return !above;
	}

	struct link link = link_of(dentry);
	struct dentry *parent = link.parent;

	if (parent == dentry) {
		info->flags |= DESCRIPTOR_NAMED;
		return true;
	}
	if (state->used + piece->size + 2 * DESCRIPTOR_NAME_SIZE > state->limit) {
		state->out_of_room = true;
		return true;
	}
	append_link(state, buffer, piece, link);
	state->walk[WALK_DENTRY] = (u64)parent;
	return !parent || piece->size > PATH_SIZE_LIMIT;
}

/* Returns true if there is a path to climb. */
static __always_inline bool start_path(struct fetch_state *state, u8 *buffer, struct piece *piece,
				       const struct path *place)
{
	struct descriptor_info *info = (struct descriptor_info *)(piece + 1);
	struct kernel_path {
		void *mount;
		struct dentry *dentry;
	} path;

	if (reads_directly())
		path = *READABLE((const struct kernel_path *)place);
	else
		bpf_probe_read_kernel(&path, sizeof(path), place);

	struct dentry *dentry = path.dentry;
	struct link link = link_of(dentry);

	enter_mount(state, path.mount - bpf_core_field_offset(((struct mount *)0)->mnt), dentry);
	if (link.parent != dentry) {
		if (!link.is_hashed)
			info->flags |= DESCRIPTOR_DELETED;
		return true;
	}

	struct inode *inode = FAST_PEEK(dentry, d_inode);
	const void *label = link.name;

	info->inode = FAST_PEEK(inode, i_ino);
	info->magic = FAST_PEEK(FAST_PEEK(inode, i_sb), s_magic);
	if (info->magic == NSFS_MAGIC)
		label = PEEK(PEEK((struct ns_common *)FAST_PEEK(inode, i_private), ops), name);
	else if ((u64)dentry == state->walk[WALK_MOUNT_ROOT])
		return true;
	info->flags = DESCRIPTOR_NAMED | DESCRIPTOR_PSEUDO;
	append_name(state, buffer, piece, label);
	return false;
}

static __always_inline void describe_file(struct descriptor_info *info, struct file *file)
{
	struct inode *inode = FAST_PEEK(file, f_inode);

	info->mode = FAST_PEEK(inode, i_mode);
	if (S_ISCHR(info->mode) || S_ISBLK(info->mode))
		info->device = FAST_PEEK(inode, i_rdev);
	if (S_ISSOCK(info->mode)) {
		struct sock *sock = sock_of(file);

		info->family = FAST_PEEK(sock, __sk_common.skc_family);
		info->protocol = FAST_PEEK(sock, sk_protocol);
	}
}

/* Returns true if there is a path to climb. */
static __always_inline bool start_descriptor(struct fetch_state *state, u8 *buffer,
					     const struct fetch_step *step, struct file *file)
{
	struct piece *piece = (struct piece *)fetch_place(buffer, state->used);
	struct descriptor_info *info = (struct descriptor_info *)(piece + 1);

	*piece = (struct piece){ .key = key_of(state, step),
				 .size = sizeof(*info),
				 .kind = PIECE_DESCRIPTOR };
	*info = (struct descriptor_info){};
	if (file)
		describe_file(info, file);
	FETCH_R(state, step->to) = info->family << 16 | info->protocol;
	if (!SETTING(describes_paths)) {
		struct dentry *dentry =
			file && !info->family ? FAST_PEEK(file, f_path.dentry) : NULL;

		if (dentry && PEEK(dentry, d_parent) == dentry) {
			info->flags = DESCRIPTOR_PSEUDO;
			append_name(state, buffer, piece, PEEK(dentry, d_name.name));
		}
		return false;
	}

	struct task_struct *task = bpf_get_current_task_btf();
	struct fs_struct *fs = task->fs;

	return start_path(state, buffer, piece,
			  file ? ADDRESS_OF(file, f_path) : ADDRESS_OF(fs, pwd));
}

static __always_inline bool fetch_descriptor(struct fetch_state *state, u8 *buffer,
					     const struct fetch_step *step)
{
	if (!SETTING(describes_descriptors))
		return true;

	if (SETTING(describes_paths) && state->resuming) {
		if (!climb(state, buffer, (struct piece *)fetch_place(buffer, state->used)))
			return false;
	} else {
		int fd = FETCH_R(state, step->a);
		struct task_id owner = owner_of(state, step);
		bool is_cwd = owner.role == ID_CALLER && fd == DESCRIPTOR_CWD;
		struct file *file = owner.role == ID_CALLER
					    ? file_of(bpf_get_current_task_btf(), fd)
					    : foreign_file(owner, fd);

		FETCH_R(state, step->to) = 0;
		if (!file && !is_cwd)
			return true;
		if (state->used + 4 * DESCRIPTOR_NAME_SIZE > state->limit) {
			state->out_of_room = true;
			return true;
		}
		if (SETTING(describes_details) && file && step->width == DESCRIBE_DETAIL) {
			struct piece *piece = (struct piece *)fetch_place(buffer, state->used);

			*piece = (struct piece){ key_of(state, step),
						 sizeof(struct descriptor_detail),
						 .kind = PIECE_DESCRIPTOR_DETAIL };
			if (describe_detail((struct descriptor_detail *)(piece + 1), file))
				fetch_close_piece(state, buffer, sizeof(struct descriptor_detail));
		}
		if (start_descriptor(state, buffer, step, file)) {
			state->resuming = true;
			return false;
		}
	}
	fetch_close_piece(state, buffer, ((struct piece *)fetch_place(buffer, state->used))->size);
	return true;
}
