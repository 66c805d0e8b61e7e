/* Decides who is to hear of a mapping: the stream, the watcher or the guard. */
#pragma once

#include "bpf/call_hooks.h"
#include "bpf/holds.h"
#include "bpf/mapped_areas.h"

/* User space sizes these. */
RING_BUFFER(mappings, 4096);

MAP(known_files, LRU_HASH, 1, struct known_file, u8);

MAP(probed_ranges, HASH, 1, u64, struct probed_range);

/* By the address of a process's memory: how many executable pages it had when last seen. */
MAP(code_sizes, LRU_HASH, 1, u64, u64);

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
	if (!change || !SETTING(images.records_mappings))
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
		named->notice.mapped_by = user_registers_of(bpf_get_current_task_btf())->ip;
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
	return SETTING(images.sends_notices) && node ? bpf_map_lookup_elem(&probed_ranges, &node)
						     : NULL;
}

__noinline int consider_file(const struct change *change, u32 is_probed)
{
	struct image_control *control = images_control();

	if (!change || !is_wanted(control, NOTICE_CODE) || !change->area.is_regular)
		return 0;

	struct known_file key = { change->area.id, name_hash(change->area.file), control->epoch };

	if ((is_probed && change->traits & TRAITS_MAY_LACK_BREAKPOINTS) ||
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
	struct mm_struct *memory = PEEK(bpf_get_current_task_btf(), mm);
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
