/*
 * Tells the reader of each executable mapping as it is made, so that it can open the file in time.
 */
#pragma once

#include "bpf/call_hooks.h"

#define PROT_EXEC 4
#define MAP_ANONYMOUS 0x20
#define MAPPING_PATH_DEPTH 256
#define CODE_SEGMENT_LIMIT 8

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct vm_area_struct___mapping {
	unsigned long vm_start, vm_end, vm_pgoff;
	struct file *vm_file;
};

struct mm_struct___mapping {
	unsigned long start_code, end_code;
	struct {
		void *vdso;
	} context;
};

/* From Linux 6.7 to 6.10 the time of the last change is in neither place, and stays unknown. */
struct timespec64___mapping {
	long tv_nsec;
};

struct inode___until_6_6 {
	struct timespec64___mapping i_mtime;
};

struct inode___mapping {
	u32 i_mtime_nsec;
	long long i_size;
};

#pragma clang attribute pop

/* User space sizes it. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} mappings SEC(".maps");

struct code_area {
	u64 start;
	u64 end;
	u64 offset;
	u64 file;
	u64 flags;
};

struct named_mapping {
	struct mapping_record record;
	char path[MAPPING_PATH_LIMIT + DESCRIPTOR_NAME_SIZE];
};

struct mapping_walk {
	struct named_mapping *named;
	struct dentry *dentry;
	struct mount *mount;
};

static long add_mapping_name(u64 turn, struct mapping_walk *walk)
{
	struct dentry *dentry = walk->dentry, *parent = PEEK(dentry, d_parent);
	struct mount *mount = walk->mount, *above = PEEK(mount, mnt_parent);
	u64 used = walk->named->record.path_size;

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
		walk->named->record.path_size = used + size;
	walk->dentry = parent;
	return !parent || parent == dentry;
}

/* The last quarter of the ring is kept for saying that mappings were missed. */
static __always_inline void submit_code_area(const struct code_area *area)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct file *file = (struct file *)area->file;
	struct mapping_record record = {
		{ .kind = RECORD_MAPPING,
		  area->flags,
		  .time = bpf_ktime_get_ns(),
		  pid_of(task),
		  tid_of(task) },
		area->start,
		area->end,
		area->offset,
		.fd = -1,
		.process_start = task->group_leader->start_time,
		.owner = task->cred->fsuid.val,
	};

	if (bpf_ringbuf_query(&mappings, BPF_RB_AVAIL_DATA) > MAPPING_RING_SIZE / 4 * 3) {
		record.head.flags |= MAPPING_MISSED;
		record.end = 0;
	}

	struct named_mapping *named =
		file && record.end ? bpf_ringbuf_reserve(&mappings, sizeof(*named), 0) : NULL;

	if (!named) {
		bpf_ringbuf_output(&mappings, &record, sizeof(record), BPF_RB_NO_WAKEUP);
		return;
	}

	struct inode *inode = PEEK(file, f_inode);
	const struct path *path = mapped_path(file);
	struct mapping_walk walk = { named, PEEK(path, dentry), mount_of(path) };

	record.inode = PEEK(inode, i_ino);
	record.file_size = PEEK((struct inode___mapping *)inode, i_size);
	if (bpf_core_field_exists(((struct inode___mapping *)0)->i_mtime_nsec))
		record.modified = PEEK((struct inode___mapping *)inode, i_mtime_nsec);
	else if (bpf_core_field_exists(((struct inode___until_6_6 *)0)->i_mtime))
		record.modified = PEEK((struct inode___until_6_6 *)inode, i_mtime.tv_nsec);
	named->record = record;
	bpf_loop(MAPPING_PATH_DEPTH, add_mapping_name, &walk, 0);
	bpf_ringbuf_submit(named, BPF_RB_NO_WAKEUP);
	ring_doorbell();
}

/* A record that is left unfinished would hold back those of other CPUs. */
__noinline int report_code_area(const struct code_area *area)
{
	if (!area)
		return 0;
	pin();
	submit_code_area(area);
	unpin();
	return 0;
}

static long describe_code_area(struct task_struct *task, struct vm_area_struct___mapping *vma,
			       struct code_area *area)
{
	area->start = PEEK(vma, vm_start);
	area->end = PEEK(vma, vm_end);
	area->offset = PEEK(vma, vm_pgoff) << PAGE_SHIFT;
	area->file = (u64)PEEK(vma, vm_file);
	return 0;
}

/* Returns its end; 0 if there is none, or another thread holds the lock on the mappings. */
__noinline u64 report_area_at(u64 address, u32 flags)
{
	struct code_area area = { .flags = flags };

	if (bpf_find_vma(bpf_get_current_task_btf(), address, describe_code_area, &area, 0))
		area.flags |= MAPPING_MISSED;
	if (!area.file)
		area.offset = 0;
	report_code_area(&area);
	return area.end;
}

/* A thread that is not traced may open a library for one that is. */
static __always_inline bool shares_memory_with_target(struct task_struct *task)
{
	u8 *own = thread_flags(tid_of(task)), *leaders = thread_flags(pid_of(task));

	return own && leaders && is_target(task, *own | *leaders);
}

SEC("?tp_btf/sched_process_exec")
int on_new_image(u64 *context)
{
	use_thread_stack(context);

	struct task_struct *task = bpf_get_current_task_btf();
	struct mm_struct___mapping *memory = (struct mm_struct___mapping *)task->mm;

	/* The other hook on exec, which moves the thread's mark, may come before or after. */
	u8 *former = RARE(pid_level) ? NULL : thread_flags(context[1]);

	if (!shares_memory_with_target(task) && !(former && is_target(task, *former)))
		return 0;

	u64 start = PEEK(memory, start_code), end = PEEK(memory, end_code);
	u64 entry = ((struct pt_regs *)bpf_task_pt_regs(task))->ip;
	u64 vdso = (u64)PEEK(memory, context.vdso);

	u64 next = report_area_at(start, MAPPING_NEW_IMAGE);

	for (int i = 1; i < CODE_SEGMENT_LIMIT && next && next < end; i++)
		next = report_area_at(next, 0);
	if (next < end)
		report_area_at(end - 1, MAPPING_MISSED);
	if (entry < start || entry >= end)
		report_area_at(entry, 0);
	if (vdso)
		report_area_at(vdso, MAPPING_VDSO);
	return 0;
}

SEC("?tp_btf/sys_exit")
int on_new_mapping(u64 *context)
{
	use_thread_stack(context);

	const struct pt_regs *regs = (struct pt_regs *)context[0];
	struct task_struct *task = bpf_get_current_task_btf();
	u32 number = call_number(regs), abi = abi_of(task);
	bool protects = call_protects(abi, number);
	u64 result = abi == ABI_COMPAT ? (u64)(s32)context[1] : context[1];

	if ((!protects && !call_maps(abi, number)) || !(third_argument(regs) & PROT_EXEC) ||
	    result_is_error(result) || !shares_memory_with_target(task))
		return 0;

	u64 args[CALL_ARG_COUNT];

	read_arguments(args, abi, regs);
	if (protects) {
		report_area_at(args[0], 0);
		return 0;
	}

	struct code_area area = { abi == ABI_COMPAT ? (u32)result : result };

	area.end = area.start + ((args[1] + (1ULL << PAGE_SHIFT) - 1) & -(1ULL << PAGE_SHIFT));
	if (!(args[3] & MAP_ANONYMOUS)) {
		area.offset = abi == ABI_COMPAT ? args[5] * FETCH_PAGE_SIZE : args[5];
		area.file = (u64)file_of(task, args[4]);
	}
	report_code_area(&area);
	return 0;
}

/*
 * Run by spoor. Were it preempted in the system call that updates a map, the kernel would skip
 * page faults, samples and tracepoints on that CPU until it ran again.
 */
SEC("?raw_tp")
int keep_hint(const struct given_hint *context)
{
	struct given_hint given;

	bpf_probe_read_kernel(&given, sizeof(given), context);
	return bpf_map_update_elem(&frame_hints, &given.key, &given.hint, BPF_ANY);
}
