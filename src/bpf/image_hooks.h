/* The hooks behind capture/images: they see code being mapped, and decide who is to hear of it. */
#pragma once

#include "bpf/call_hooks.h"
#include "bpf/cpu_variables.h"
#include "bpf/mapped_areas.h"
#include "bpf/process_notices.h"

#define MAP_SHARED 0x1
#define MAP_FIXED 0x10
#define MAP_ANONYMOUS 0x20
#define MAP_DENYWRITE 0x800
#define CODE_SEGMENT_LIMIT 8
#define UNMARKED_GENERATIONS 6
#define X86_RESUME_FLAG 0x10000 /* set by a fault, and not by a trap */

struct mm_struct___image {
	unsigned long start_code, end_code, exec_vm;
	struct {
		void *vdso;
	} __attribute__((preserve_access_index)) context;
} __attribute__((preserve_access_index));

/* User space sizes these. */
NOTICE_RING(mappings);

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(struct known_file));
	__uint(value_size, sizeof(u8));
} known_files SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(u64));
	__uint(value_size, sizeof(struct probed_range));
} probed_ranges SEC(".maps");

/* By the address of a process's memory: how many executable pages it had when last seen. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(u64));
	__uint(value_size, sizeof(u64));
} code_sizes SEC(".maps");

struct change {
	struct mapped_area area;
	u64 start; /* of the part that the call has touched */
	u64 end;
	u64 neighbour_node;
	u64 neighbour_inode;
	u32 traits;
	u8 flags;	/* enum mapping_flags */
	bool is_empty;	/* anonymous memory that has just been mapped */
	bool is_placed; /* at an address that the program chose */
	bool is_target; /* else it may just have breakpoints */
};

static __always_inline void describe_change(struct image_notice *notice,
					    const struct change *change)
{
	struct task_struct *task = bpf_get_current_task_btf();

	begin_notice(notice, task);
	notice->mapping.process_start = task->group_leader->start_time;
	notice->mapping.owner = task->cred->fsuid.val;
	notice->detail = change->traits;
	notice->mapping.head.flags = change->flags;
	notice->mapping.start = change->area.start;
	notice->mapping.end = change->area.end;
	notice->mapping.offset = change->area.offset;
	notice->mapping.file = change->area.id;
	notice->mapping.neighbour = change->neighbour_inode;
}

/* The last quarter of the ring is kept for saying that mappings were missed. */
static __always_inline void write_mapping(const struct change *change)
{
	bool is_crowded =
		bpf_ringbuf_query(&mappings, BPF_RB_AVAIL_DATA) > MAPPING_RING_SIZE / 4 * 3;

	if (change->area.file && !is_crowded) {
		struct named_notice *named = bpf_ringbuf_reserve(&mappings, sizeof(*named), 0);

		if (!named)
			return;
		describe_change(&named->notice, change);
		add_path(named, change->area.file);
		bpf_ringbuf_submit(named, BPF_RB_NO_WAKEUP);
		ring_doorbell();
		return;
	}

	struct image_notice *notice = bpf_ringbuf_reserve(&mappings, sizeof(*notice), 0);

	if (!notice)
		return;
	describe_change(notice, change);
	if (is_crowded) {
		notice->mapping.head.flags |= MAPPING_MISSED;
		notice->mapping.end = 0;
	}
	bpf_ringbuf_submit(notice, BPF_RB_NO_WAKEUP);
}

/*
 * Global, as are the next, so that each is verified once. They pin the thread, as a record that is
 * left unfinished would hold back those of other CPUs.
 */
__noinline int record_mapping(const struct change *change)
{
	if (!change || !settings.images.records_mappings)
		return 0;
	pin();
	write_mapping(change);
	unpin();
	return 0;
}

__noinline int tell_watcher(const struct change *change, u64 name)
{
	if (!change)
		return 0;
	pin();

	struct named_notice *named = bpf_ringbuf_reserve(&watcher_notices, sizeof(*named), 0);

	if (named) {
		describe_change(&named->notice, change);
		named->notice.kind = NOTICE_CODE;
		named->notice.subject = name;
		add_path(named, change->area.file);
		submit_notice(&named->notice, CHANNEL_WATCHER, bpf_get_current_task_btf());
	} else {
		count_lost_notice(CHANNEL_WATCHER);
	}
	unpin();
	return 0;
}

__noinline int tell_guard(const struct change *change, u32 kind)
{
	if (!change || !is_wanted(images_control(), kind & 31))
		return 0;
	pin();

	struct image_notice *notice = bpf_ringbuf_reserve(&guard_notices, sizeof(*notice), 0);

	if (notice) {
		describe_change(notice, change);
		notice->kind = kind;
		notice->subject = change->neighbour_node;
		if (kind == NOTICE_COPY && !change->area.file) {
			notice->mapping.start = change->start;
			notice->mapping.end = change->end;
		}
		submit_notice(notice, CHANNEL_GUARD, bpf_get_current_task_btf());
	} else {
		count_lost_notice(CHANNEL_GUARD);
	}
	unpin();
	return 0;
}

/* A file's text is followed by its data, unless there is a gap. */
static __always_inline void find_neighbour(struct change *change)
{
	u64 node = node_at(change->area.end);

	if (!node || node == change->area.id.node)
		node = node_at(change->area.start - 1);
	if (!node || node == change->area.id.node)
		return;
	change->neighbour_node = node;
	change->neighbour_inode = PEEK((struct inode *)node, i_ino);
}

static __always_inline struct probed_range *probed_range_of(u64 node)
{
	return settings.images.sends_notices && node ? bpf_map_lookup_elem(&probed_ranges, &node)
						     : NULL;
}

__noinline int consider_file(const struct change *change, u32 is_probed)
{
	struct image_control *control = images_control();

	if (!change || !is_wanted(control, NOTICE_CODE) || !change->area.is_regular)
		return 0;

	struct known_file key = { change->area.id, name_hash(change->area.file), control->epoch };

	if ((is_probed && change->traits & TRAITS_OF_DOUBT) ||
	    !bpf_map_lookup_elem(&known_files, &key))
		tell_watcher(change, key.name);
	return 0;
}

/* The kernel puts a file's breakpoints into each private mapping that is not writable. */
__noinline int consider_breakpoints(struct change *change)
{
	struct image_control *control = images_control();
	const struct mapped_area *area = change ? &change->area : NULL;
	struct probed_range *probed = area ? probed_range_of(area->id.node) : NULL;

	if (!control || !probed || area->access & (VM_WRITE | VM_MAYSHARE) ||
	    probed->last < area->offset || probed->first >= area->offset + area->end - area->start)
		return 0;
	if (probed->changed != area->id.changed)
		change->traits |= TRAIT_OVERWRITTEN;
	if (!(area->access & VM_EXEC))
		control->has_data_mappings = true;
	if (area->access & VM_EXEC ? change->traits & TRAIT_OVERWRITTEN : area->access & VM_READ)
		tell_guard(change, NOTICE_DATA);
	if (!(area->access & VM_EXEC) && control->is_arming) {
		pin();
		notify(bpf_get_current_task_btf(), NOTICE_DATA, 0, 0);
		unpin();
	}
	return 0;
}

/* Returns whether it may have shrunk. */
__noinline int note_code_size(void)
{
	struct mm_struct___image *memory = (void *)PEEK(bpf_get_current_task_btf(), mm);
	u64 key = (u64)memory, size = PEEK(memory, exec_vm);
	u64 *before = bpf_map_lookup_elem(&code_sizes, &key);

	if (!before) {
		bpf_map_update_elem(&code_sizes, &key, &size, BPF_ANY);
		return true;
	}

	bool has_shrunk = size < *before;

	*before = size;
	return has_shrunk;
}

__noinline int take_code(struct change *change)
{
	if (!change)
		return 0;

	const struct mapped_area *area = &change->area;
	bool is_probed = probed_range_of(area->id.node);
	bool may_be_copy = !area->has_name && !is_probed && !(change->flags & MAPPING_VDSO);

	change->traits |= TRAIT_EXECUTABLE | (area->access & VM_WRITE ? TRAIT_WRITABLE : 0) |
			  (area->access & VM_MAYSHARE ? TRAIT_SHARED : 0);
	if (!PEEK(PEEK(bpf_get_current_task_btf(), group_leader), mm))
		change->traits |= TRAIT_LEADER_EXITED;
	change->neighbour_node = change->neighbour_inode = 0;
	if (may_be_copy && change->is_placed)
		find_neighbour(change);
	if (probed_range_of(change->neighbour_node))
		change->traits |= TRAIT_BESIDE_PROBED;
	if (change->is_target)
		record_mapping(change);
	if (may_be_copy && (!change->is_empty ||
			    change->traits & (TRAIT_BESIDE_PROBED | TRAIT_WRITABLE | TRAIT_SHARED)))
		tell_guard(change, NOTICE_COPY);
	consider_breakpoints(change);
	if (change->is_target)
		consider_file(change, is_probed);
	return 0;
}

/* Returns the end of the area, or 0. */
__noinline u64 take_code_at(u64 address, u32 flags)
{
	struct change change = { .flags = flags, .is_target = true };

	if (!describe_mapped_area(&change.area, address))
		change.flags |= MAPPING_MISSED;
	if (change.area.access & VM_EXEC)
		take_code(&change);
	else if (change.flags)
		record_mapping(&change);
	return change.area.end;
}

/* When the kernel splits a mapping, it renews the breakpoints in each part. */
__noinline int check_data_at(struct change *change, u64 address)
{
	if (!change || !describe_mapped_area(&change->area, address) ||
	    change->area.access & VM_EXEC)
		return 0;
	change->traits = 0;
	return consider_breakpoints(change);
}

/* A thread that is not traced may open a library for one that is. */
static __always_inline bool shares_memory_with_target(struct task_struct *task)
{
	u8 *own = thread_flags(tid_of(task)), *leaders = thread_flags(pid_of(task));

	return own && leaders && is_target(task, *own | *leaders);
}

/*
 * With -a spoor has them itself. A child that is not followed keeps them for a while. And while a
 * spoor that was killed is taking them out, they are inherited by children that nothing marks.
 */
static __always_inline bool may_have_breakpoints(struct task_struct *task)
{
	if (!settings.images.sends_notices || RARE(scope) != SCOPE_THREADS)
		return settings.images.sends_notices && RARE(scope) == SCOPE_ALL;
	for (int i = 0; i < (settings.follow == FOLLOW_ALL ? UNMARKED_GENERATIONS : 1); i++) {
		task = task->real_parent;
		if (is_traced(task, tid_of(task)))
			return true;
	}
	return false;
}

SEC("?tp_btf/sched_process_exec")
int on_new_image(u64 *context)
{
	use_thread_stack(context);

	struct task_struct *task = bpf_get_current_task_btf();
	struct mm_struct___image *memory = (void *)task->mm;

	/* The other hook on exec, which moves the thread's mark, may come before or after. */
	if (!shares_memory_with_target(task) && (RARE(pid_level) || !is_traced(task, context[1])))
		return 0;

	u64 start = PEEK(memory, start_code), end = PEEK(memory, end_code);
	u64 entry = ((struct pt_regs *)bpf_task_pt_regs(task))->ip;
	u64 vdso = (u64)PEEK(memory, context.vdso);

	notice_exec(task, context[1], (void *)context[2]);

	u64 next = take_code_at(start, MAPPING_NEW_IMAGE);

	for (int i = 1; i < CODE_SEGMENT_LIMIT && next && next < end; i++)
		next = take_code_at(next, 0);
	if (next < end)
		take_code_at(end - 1, MAPPING_MISSED);
	if (entry < start || entry >= end)
		take_code_at(entry, 0);
	if (vdso && settings.images.records_mappings)
		take_code_at(vdso, MAPPING_VDSO);
	return 0;
}

/* What mmap was asked for, in case the mapping itself cannot be looked up. */
static __always_inline void describe_request(struct change *change, const u64 *args, u32 abi)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct mapped_area *area = &change->area;

	area->start = change->start;
	area->end = change->end;
	area->access = args[2] | (args[3] & MAP_SHARED ? VM_MAYSHARE : 0);
	if (args[3] & MAP_ANONYMOUS)
		return;
	area->offset = abi == ABI_COMPAT ? args[5] * FETCH_PAGE_SIZE : args[5];
	describe_mapped_file(area, (u64)file_of(task, args[4]));
}

/* Returns false if the area is of no interest. */
static __always_inline bool describe_call(struct change *change, u32 call, const u64 *args, u32 abi)
{
	bool has_probes = settings.images.sends_notices;

	change->is_placed = call != MEMORY_MAP || args[3] & MAP_FIXED;
	change->is_empty = call == MEMORY_MAP && args[3] & MAP_ANONYMOUS;
	change->traits = call == MEMORY_PROTECT ? TRAIT_PROTECTED : 0;
	if (call != MEMORY_REMAP && !(args[2] & VM_EXEC) && (!has_probes || args[2] & VM_WRITE))
		return false;
	/* The dynamic loader maps a whole library as data, and then each segment over that. */
	if (call == MEMORY_MAP && !(args[2] & VM_EXEC) && args[3] & (MAP_ANONYMOUS | MAP_DENYWRITE))
		return false;
	if (describe_mapped_area(&change->area, change->start))
		return true;
	if (call == MEMORY_MAP) {
		describe_request(change, args, abi);
		return true;
	}
	change->flags = MAPPING_MISSED;
	if (change->is_target)
		record_mapping(change);
	return false;
}

__noinline int take_memory_call(u32 call, u64 result, u32 is_target)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct image_control *control = images_control();
	struct change change = { .is_target = is_target };
	u64 args[CALL_ARG_COUNT];
	u32 abi = abi_of(task);

	read_arguments(args, abi, (struct pt_regs *)bpf_task_pt_regs(task));

	u64 size = call == MEMORY_REMAP ? args[2] : args[1];

	change.start = call == MEMORY_MAP || call == MEMORY_REMAP ? result : args[0];
	change.end = change.start + ((size + (1ULL << PAGE_SHIFT) - 1) & -(1ULL << PAGE_SHIFT));
	if (call == MEMORY_UNMAP) {
		change.area = (struct mapped_area){ change.start, change.end };
		change.flags = MAPPING_GONE;
		if (settings.images.records_mappings && is_target && note_code_size())
			record_mapping(&change);
	} else if (call != MEMORY_ADVISE && describe_call(&change, call, args, abi)) {
		if (!(change.area.access & VM_EXEC))
			consider_breakpoints(&change);
		else if (!take_code(&change) && settings.images.records_mappings)
			note_code_size();
	}
	if (!settings.images.sends_notices || !control || !control->has_data_mappings ||
	    (call == MEMORY_MAP && (args[3] & (MAP_FIXED | MAP_DENYWRITE)) != MAP_FIXED))
		return 0;
	check_data_at(&change, args[0] - 1);
	check_data_at(&change, args[0] + args[1] + (-args[1] & ((1ULL << PAGE_SHIFT) - 1)));
	if (call == MEMORY_ADVISE)
		check_data_at(&change, args[0]);
	return 0;
}

SEC("?tp_btf/sys_exit")
int on_memory_call(u64 *context)
{
	use_thread_stack(context);

	const struct pt_regs *regs = (struct pt_regs *)context[0];
	struct task_struct *task = bpf_get_current_task_btf();
	u32 abi = abi_of(task), call = memory_call_of(abi, call_number(regs));
	u64 result = abi == ABI_COMPAT ? (u64)(s32)context[1] : context[1];

	bool is_target = call && shares_memory_with_target(task);

	if (!call || result_is_error(result) || !(is_target || may_have_breakpoints(task)))
		call = MEMORY_UNTOUCHED;
	if (abi == ABI_COMPAT)
		result = (u32)result;
	if (call)
		take_memory_call(call, result, is_target);

	bool was_left_waiting = await_answers();

	/* spoor may have been stopped or killed before it had taken them out of this mapping. */
	if (call && was_left_waiting) {
		take_memory_call(call, result, false);
		await_answers();
	}
	return 0;
}

/* An interrupt or a page fault can come just after padding, and leave no way to wake the guard. */
static __always_inline bool has_trapped(struct task_struct *task, const struct pt_regs *regs)
{
	u32 found = 0, count = 0;

	return (s32)call_number(regs) < 0 && (MACHINE_ARM64 || !(regs->flags & X86_RESUME_FLAG)) &&
	       !bpf_probe_read_user(&found, BREAKPOINT_SIZE,
				    (void *)regs->ip - BREAKPOINT_ADVANCE) &&
	       found == BREAKPOINT_WORD && read_preempt_count(&count, task) &&
	       !(count & settings.interrupt_bits);
}

/* On mmap_lock_start_locking; see capture/uprobes/writable_code.h. */
SEC("?raw_tp")
int before_trap_lookup(void *context)
{
	use_thread_stack(context);

	struct task_struct *task = bpf_get_current_task_btf();
	const struct pt_regs *regs = (void *)bpf_task_pt_regs(task);

	if (is_kernel_worker(task) || !shares_memory_with_target(task) || !has_trapped(task, regs))
		return 0;

	struct change change = { .traits = TRAIT_EXECUTABLE };
	u64 address = regs->ip - BREAKPOINT_ADVANCE, page = 1ULL << PAGE_SHIFT;

	if (!describe_mapped_area(&change.area, address) || change.area.has_name ||
	    probed_range_of(change.area.id.node))
		return 0;
	change.start = address & -page;
	change.end = change.start + page;
	change.start -= change.start > change.area.start ? page : 0;
	change.end += change.end < change.area.end ? page : 0;
	change.traits |= change.area.access & VM_MAYSHARE ? TRAIT_SHARED : 0;
	tell_guard(&change, NOTICE_COPY);
	await_guard_without_yielding();
	return 0;
}

/* Run by spoor, on an address at which it has mapped the file. Returns false if it fails. */
SEC("?raw_tp")
int identify_file(u64 *context)
{
	struct image_control *control = images_control();
	struct mapped_area area = {};
	u64 slot = context[1];

	if (!control || !describe_mapped_area(&area, context[0]))
		return false;
	barrier_var(slot);
	control->identities[slot & (IDENTITY_SLOTS - 1)] = area.id;
	return true;
}
