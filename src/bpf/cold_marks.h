/*
 * The message of prctl(35) is often a literal in a page that nothing has touched, and the kernel
 * refuses the call without reading it. Where hooks cannot fault, the reader takes it from the file.
 */
#pragma once

#include "bpf/calls.h"

#define VM_READ 1
#define VM_WRITE 2

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct vm_area_struct___marks {
	unsigned long vm_start, vm_end, vm_flags, vm_pgoff;
	struct file *vm_file;
};

struct inode___marks {
	long long i_size;
};

struct backing_file___marks {
	struct path user_path;
};

#pragma clang attribute pop

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, COLD_FILE_SLOTS);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct cold_file));
} cold_files SEC(".maps");

struct cold_search {
	u64 address;
	u64 size;
	u64 offset;
	u64 file;
	u64 dentry;
	u64 mount;
	u32 slot;
};

static long find_constant_file(struct task_struct *task, void *area, struct cold_search *search)
{
	struct vm_area_struct___marks *mapping = area;

	if ((mapping->vm_flags & (VM_READ | VM_WRITE)) != VM_READ ||
	    search->address + search->size > mapping->vm_end)
		return 0;
	search->offset = (mapping->vm_pgoff << PAGE_SHIFT) + search->address - mapping->vm_start;
	search->file = (u64)PEEK(mapping, vm_file);
	return 0;
}

static long name_next_folder(u64 turn, struct cold_search *search)
{
	struct cold_file *file = bpf_map_lookup_elem(&cold_files, &search->slot);
	struct dentry *dentry = (struct dentry *)search->dentry;
	struct mount *mount = (struct mount *)search->mount;

	if (!file)
		return true;
	if (dentry == PEEK(mount, mnt.mnt_root)) {
		search->dentry = (u64)PEEK(mount, mnt_mountpoint);
		search->mount = (u64)PEEK(mount, mnt_parent);
		return search->mount == (u64)mount;
	}

	u64 used = turn ? file->size : 0;

	barrier_var(used);
	if (used > sizeof(file->names) - DESCRIPTOR_NAME_SIZE)
		return true;
	file->size = used + bpf_probe_read_kernel_str(file->names + used, DESCRIPTOR_NAME_SIZE,
						      PEEK(dentry, d_name.name));
	search->dentry = (u64)PEEK(dentry, d_parent);
	return false;
}

static __always_inline struct mount *mount_of(const struct path *path)
{
	return (void *)PEEK(path, mnt) - bpf_core_field_offset(((struct mount *)0)->mnt);
}

/* An overlay maps the file of a layer, whose mount hangs nowhere. */
static __always_inline const struct path *visible_path(struct file *file)
{
	struct backing_file___marks *backing = (void *)file;
	const struct path *path = ADDRESS_OF(file, f_path);
	struct mount *mount = mount_of(path);

	if (bpf_core_field_exists(backing->user_path) && PEEK(mount, mnt_parent) == mount)
		return ADDRESS_OF(backing, user_path);
	return path;
}

static __always_inline void note_file_if_cold(struct call *call)
{
	struct cold_search search = { call->args[MARKING_ADDRESS], call->args[MARKING_SIZE] };
	u8 byte;

	if (!search.size || (!fetch_read(&byte, 1, search.address) &&
			     !fetch_read(&byte, 1, search.address + search.size - 1)))
		return;
	bpf_find_vma(bpf_get_current_task_btf(), search.address, find_constant_file, &search, 0);

	struct file *file = (struct file *)search.file;
	struct inode *inode = PEEK(file, f_inode);
	const struct path *path = visible_path(file);

	call->args[MARKING_FILE_INODE] = PEEK(inode, i_ino);
	call->args[MARKING_FILE_SIZE] = PEEK((struct inode___marks *)inode, i_size);
	call->args[MARKING_FILE_OFFSET] = search.offset;
	search.slot = call->args[MARKING_FILE_INODE] % COLD_FILE_SLOTS;
	search.dentry = (u64)PEEK(path, dentry);
	search.mount = (u64)mount_of(path);
	if (file)
		bpf_loop(sizeof(struct cold_file), name_next_folder, &search, 0);
}
