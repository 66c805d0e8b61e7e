/*
 * The message of prctl(35) is often a literal in a page that nothing has touched, and the kernel
 * refuses the call without reading it. Where hooks cannot fault, the reader takes it from the file.
 */
#pragma once

#include "bpf/calls.h"

MAP(cold_files, ARRAY, COLD_FILE_SLOTS, u32, struct cold_file);

struct cold_search {
	u64 address;
	u64 size;
	u64 offset;
	u64 file;
	u64 dentry;
	u64 mount;
	u32 slot;
	u32 used; /* others may be writing the same names to the slot */
};

static long find_constant_file(struct task_struct *task, struct vm_area_struct *mapping,
			       struct cold_search *search)
{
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

	u64 used = search->used;

	barrier_var(used);
	if (used > sizeof(file->names) - DESCRIPTOR_NAME_SIZE)
		return true;
	search->used = used + bpf_probe_read_kernel_str(file->names + used, DESCRIPTOR_NAME_SIZE,
							PEEK(dentry, d_name.name));
	search->dentry = (u64)PEEK(dentry, d_parent);
	return false;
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
	const struct path *path = mapped_path(file);

	call->args[MARKING_FILE_INODE] = PEEK(inode, i_ino);
	call->args[MARKING_FILE_SIZE] = PEEK(inode, i_size);
	call->args[MARKING_FILE_OFFSET] = search.offset;
	search.slot = call->args[MARKING_FILE_INODE] % COLD_FILE_SLOTS;
	search.dentry = (u64)PEEK(path, dentry);
	search.mount = (u64)mount_of(path);
	if (file)
		bpf_loop(sizeof(struct cold_file), name_next_folder, &search, 0);

	struct cold_file *names = file ? bpf_map_lookup_elem(&cold_files, &search.slot) : NULL;

	if (names)
		names->size = search.used;
}
