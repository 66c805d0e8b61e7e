/* Describes a mapping of the current process, and the file behind it. */
#pragma once

#include "bpf/area_tree.h"

#define MAPPING_PATH_DEPTH 256

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct timespec64___image {
	long long tv_sec;
	long tv_nsec;
};

struct inode___until_6_5 {
	struct timespec64___image i_mtime, i_ctime;
};

/* One was renamed in 6.6, and the other in 6.7. */
struct inode___until_6_10 {
	struct timespec64___image __i_mtime, __i_ctime;
};

struct inode___current {
	long long i_mtime_sec, i_ctime_sec;
	u32 i_mtime_nsec, i_ctime_nsec;
};

#pragma clang attribute pop

struct mapped_area {
	u64 start;
	u64 end;
	u64 offset;
	u64 file; /* the kernel's address, or 0 */
	u64 access;
	struct file_id id;
	bool has_name; /* its file is regular, and is not deleted */
	bool is_regular;
};

struct named_notice {
	struct image_notice notice;
	char path[MAPPING_PATH_LIMIT + DESCRIPTOR_NAME_SIZE];
};

struct name_walk {
	struct named_notice *named;
	struct dentry *dentry;
	struct mount *mount;
};

/* The kernel keeps a flag above the nanoseconds. */
#define NANOSECONDS(inode, seconds, rest) \
	(PEEK(inode, seconds) * 1000000000 + (PEEK(inode, rest) & 0x3fffffff))

#define INODE_TIME(inode, name)                                                 \
	({                                                                      \
		struct inode___current *current = (void *)(inode);              \
		struct inode___until_6_10 *older = (void *)(inode);             \
		struct inode___until_6_5 *oldest = (void *)(inode);             \
		bpf_core_field_exists(current->name##_sec)                      \
			? NANOSECONDS(current, name##_sec, name##_nsec)         \
		: bpf_core_field_exists(older->__##name)                        \
			? NANOSECONDS(older, __##name.tv_sec, __##name.tv_nsec) \
			: NANOSECONDS(oldest, name.tv_sec, name.tv_nsec);       \
	})

/* Global, as are the next, so that each is verified once. */
__noinline int describe_mapped_file(struct mapped_area *area, u64 file)
{
	struct inode *inode = file ? PEEK((struct file *)file, f_inode) : NULL;

	if (!area)
		return 0;
	area->file = file;
	area->id = (struct file_id){};
	area->is_regular = area->has_name = false;
	if (!inode)
		return 0;
	area->id = (struct file_id){ (u64)inode, PEEK(inode, i_ino), PEEK(inode, i_size),
				     INODE_TIME(inode, i_mtime), INODE_TIME(inode, i_ctime) };
	area->is_regular = S_ISREG(PEEK(inode, i_mode));
	area->has_name = area->is_regular && PEEK(inode, i_nlink);
	return 0;
}

/* Returns false if there is none, or if another thread is changing the mappings. */
__noinline int describe_mapped_area(struct mapped_area *area, u64 address)
{
	struct vm_area_struct *found = area_at(bpf_get_current_task_btf(), address);

	if (!area || !found)
		return false;

	u64 file = (u64)PEEK(found, vm_file);

	area->start = PEEK(found, vm_start);
	area->end = PEEK(found, vm_end);
	area->offset = file ? PEEK(found, vm_pgoff) << PAGE_SHIFT : 0;
	area->access = PEEK(found, vm_flags);
	describe_mapped_file(area, file);
	return true;
}

/* Returns 0 unless a file is mapped there. */
__noinline u64 node_at(u64 address)
{
	struct vm_area_struct *found = area_at(bpf_get_current_task_btf(), address);

	return found ? (u64)PEEK(PEEK(found, vm_file), f_inode) : 0;
}

/* It differs by the name and by the folder. */
static __always_inline u64 name_hash(u64 file)
{
	struct dentry *dentry = PEEK(mapped_path((struct file *)file), dentry);

	return PEEK(dentry, d_name.hash_len);
}

static long add_mapping_name(u64 turn, struct name_walk *walk)
{
	struct dentry *dentry = walk->dentry, *parent = PEEK(dentry, d_parent);
	struct mount *mount = walk->mount, *above = PEEK(mount, mnt_parent);
	u64 used = walk->named->notice.mapping.path_size;

	if (dentry == PEEK(mount, mnt.mnt_root)) {
		walk->dentry = PEEK(mount, mnt_mountpoint);
		walk->mount = above;
		return !above || above == mount;
	}
	fetch_pin(used);
	if (used > MAPPING_PATH_LIMIT || (parent == dentry && used))
		return true;

	long size = bpf_probe_read_kernel_str(walk->named->path + used, DESCRIPTOR_NAME_SIZE,
					      PEEK(dentry, d_name.name));

	if (size > 0)
		walk->named->notice.mapping.path_size = used + size;
	walk->dentry = parent;
	return !parent || parent == dentry;
}

static __always_inline void add_path(struct named_notice *named, u64 file)
{
	const struct path *path = mapped_path((struct file *)file);
	struct name_walk walk = { named, PEEK(path, dentry), mount_of(path) };

	bpf_loop(MAPPING_PATH_DEPTH, add_mapping_name, &walk, 0);
}
