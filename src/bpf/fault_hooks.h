/* The hooks on page faults: tracepoints see one start, and software counters see it end. */
#pragma once

#include "abi/schedule.h"
#include "bpf/area_tree.h"
#include "bpf/calls.h"
#include "bpf/thread_storage.h"

#define X86_FAULT_WRITE 0x2
#define X86_FAULT_FETCH 0x10
#define FILE_RECORD_LIMIT (PATH_SIZE_LIMIT + 4 * DESCRIPTOR_NAME_SIZE)

/* The kernel gives a perf event's program this view of a sample. */
struct bpf_perf_event_data {
	u64 registers[SAMPLED_REGISTER_COUNT];
	u64 sample_period;
	u64 addr;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

/* It counts the changes to a process's mappings, from Linux 6.4 on. */
struct mm_struct___int_count {
	int mm_lock_seq;
};

struct seqcount___faults {
	unsigned int sequence;
};

struct mm_struct___sequence_count {
	struct seqcount___faults mm_lock_seq;
};

#pragma clang attribute pop

/* The address of a name is reused once its file is gone, but hardly with the same inode. */
struct file_key {
	u64 dentry;
	u64 inode;
	u64 generation;
	u64 name_hash; /* it changes with the name or the folder */
};

MAP(named_files, LRU_HASH, 1, struct file_key, u32);

static __always_inline u8 *faulting_thread(struct task_struct *task)
{
	u8 *flags = thread_flags(tid_of(task));

	return flags && is_target(task, *flags) && !(*flags & THREAD_AWAITS_EXEC) &&
			       !(task->flags & PF_EXITING)
		       ? flags
		       : NULL;
}

static __always_inline int start_fault(u64 *context)
{
	struct task_struct *task = bpf_get_current_task_btf();

	/* A read that must not wait, such as a hook's own, fails at once. */
	if (task->pagefault_disabled || !faulting_thread(task))
		return 0;

	const struct cpu_state *cpu = cpu_state_of(bpf_get_smp_processor_id());

	if (cpu && cpu->hotplugs != cpu->hotplugs_answered)
		__sync_fetch_and_add(&counters.unwatched_faults, 1);

	struct fault_start *start = storage_get(&fault_starts, task);

	if (!start)
		return 0;

	/* The kernel does not count a fault that ends in a signal or in EFAULT either. */
	u64 completed = task->min_flt + task->maj_flt;

	if (start->time && completed != start->completed)
		__sync_fetch_and_add(&counters.unended_faults, 1);
	start->completed = completed;
	start->address = context[0];
	start->time = bpf_ktime_get_ns();
	start->error_code = context[2];
	return 0;
}

SEC("?tp_btf/page_fault_user")
int on_user_fault(u64 *context)
{
	return start_fault(context);
}

SEC("?tp_btf/page_fault_kernel")
int on_kernel_fault(u64 *context)
{
	return start_fault(context);
}

static long climb_to_root(u64 turn, struct ring **context)
{
	struct ring *ring = *context;

	return climb(&ring->fetch, ring->data,
		     (struct piece *)fetch_place(ring->data, ring->fetch.used));
}

/* Writes a definition of the file. Returns its id, or 0 if there is no room. */
static __always_inline u32 define_file(struct ring *ring, const struct path *path)
{
	struct fetch_state *state = &ring->fetch;
	u32 start = head_offset(ring);
	struct definition_record *record = (struct definition_record *)(ring->data + start);

	if (ring_fill(ring) + FILE_RECORD_LIMIT > SETTING(ring_size) ||
	    SETTING(record_limit) < 4 * DESCRIPTOR_NAME_SIZE)
		return 0;

	/* The path is built as a piece, whose header the end of the record's own then replaces. */
	struct piece *piece = (struct piece *)(record + 1) - 1;

	state->used = start + sizeof(*record) - sizeof(*piece);
	state->limit = start + (SETTING(record_limit) < FILE_RECORD_LIMIT ? SETTING(record_limit)
									  : FILE_RECORD_LIMIT);
	piece->size = sizeof(struct descriptor_info);
	*(struct descriptor_info *)(piece + 1) = (struct descriptor_info){};
	if (start_path(state, ring->data, piece, path))
		bpf_loop(PATH_SIZE_LIMIT, climb_to_root, &ring, 0);

	u32 size = piece->size, id = __sync_fetch_and_add(&counters.files_named, 1) + 1;

	*(fetch_word *)fetch_place(ring->data, start + sizeof(*record) + size) = 0;
	*record = (struct definition_record){ { sizeof(*record) + RECORD_ALIGN(size),
						RECORD_DEFINITION, DEFINE_FILE,
						.time = bpf_ktime_get_ns() },
					      id,
					      size };
	ring_publish(ring, SETTING(ring_size), sizeof(*record) + RECORD_ALIGN(size));
	return id;
}

/* Global, so that it is verified once; hence the address as a number. */
__noinline int name_file(u64 address)
{
	struct file *file = (struct file *)address;
	struct inode *inode = FAST_PEEK(file, f_inode);
	const struct path *path = mapped_path(file);
	struct dentry *name = FAST_PEEK(path, dentry);
	struct file_key key = { (u64)name, FAST_PEEK(inode, i_ino), FAST_PEEK(inode, i_generation),
				FAST_PEEK(name, d_name.hash_len) };
	u32 *known = bpf_map_lookup_elem(&named_files, &key);

	if (known)
		return *known;

	u32 cpu;
	struct ring *ring = call_ring_claim(&cpu);
	u32 id = ring ? define_file(ring, path) : 0;

	call_ring_release(ring);
	if (id)
		bpf_map_update_elem(&named_files, &key, &id, BPF_ANY);
	return id;
}

/* Global, so that it is verified once. Returns false if the result is not worth keeping. */
__noinline int describe_area(struct area *area, u64 address)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct mm_struct *memory = PEEK(task, mm);
	struct vm_area_struct *found = area_at(task, address);

	if (!area || !found)
		return false;

	u64 file = (u64)FAST_PEEK(found, vm_file), heap = FAST_PEEK(memory, start_brk);

	area->start = FAST_PEEK(found, vm_start);
	area->end = FAST_PEEK(found, vm_end);
	if (file) {
		area->region = REGION_FILE;
		area->offset = FAST_PEEK(found, vm_pgoff) << PAGE_SHIFT;
		area->file = name_file(file);
		return area->file != 0;
	}
	if (FAST_PEEK(found, vm_ops)) {
		area->region = REGION_SPECIAL;
	} else if (area->start < FAST_PEEK(memory, brk) && address >= heap) {
		area->region = REGION_HEAP;
		if (area->start < heap)
			area->start = heap;
	} else {
		if (area->start < heap && area->end > heap)
			area->end = heap;
		area->region =
			FAST_PEEK(found, vm_flags) & VM_GROWSDOWN ? REGION_STACK : REGION_ANONYMOUS;
	}
	return true;
}

/* Returns false if the kernel does not tell when the known areas go stale. */
static __always_inline bool forget_stale_areas(struct fault_start *known, struct task_struct *task)
{
	struct mm_struct___sequence_count *newer = (void *)PEEK(task, mm);
	struct mm_struct___int_count *older = (void *)newer;
	u32 changes;

	if (bpf_core_field_exists(newer->mm_lock_seq.sequence))
		changes = FAST_PEEK(newer, mm_lock_seq.sequence);
	else if (bpf_core_field_exists(older->mm_lock_seq))
		changes = FAST_PEEK(older, mm_lock_seq);
	else
		return false;
	for (int i = 0;
	     i < KNOWN_AREAS && (known->memory != (u64)newer || known->changes != changes); i++)
		known->areas[i].end = 0;
	known->memory = (u64)newer;
	known->changes = changes;
	return true;
}

static __always_inline void find_area(struct area *area, u64 address, struct fault_start *known,
				      struct task_struct *task)
{
	if (known && !forget_stale_areas(known, task))
		known = NULL;
	for (int i = 0; known && i < KNOWN_AREAS; i++) {
		if (address >= known->areas[i].start && address < known->areas[i].end) {
			*area = known->areas[i];
			return;
		}
	}
	if (describe_area(area, address) && known)
		known->areas[known->next_area++ % KNOWN_AREAS] = *area;
}

static __always_inline void time_fault(struct fault_record *record, struct fault_start *start)
{
	if (!start || !start->time || start->address != record->address)
		return;
	record->duration = bpf_ktime_get_ns() - start->time;
	record->task.head.flags |= FAULT_TIMED |
				   (start->error_code & X86_FAULT_WRITE ? FAULT_WRITE : 0) |
				   (start->error_code & X86_FAULT_FETCH ? FAULT_EXECUTE : 0);
	start->time = 0;
}

/* The cookie is FAULT_MAJOR or 0. */
SEC("?perf_event")
int on_fault_end(struct bpf_perf_event_data *sample)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct cpu_state *cpu = cpu_state_of(bpf_get_smp_processor_id());
	u8 *flags = faulting_thread(task);

	if (cpu)
		cpu->fault_ends++;
	if (!flags)
		return 0;

	u32 tid = tid_of(task);
	struct area area = {};
	struct fault_record record = {
		.task.head = { .kind = RECORD_FAULT,
			       .flags =
				       bpf_get_attach_cookie(sample) |
				       (is_user_mode((struct pt_regs *)sample) ? 0
									       : FAULT_IN_KERNEL) },
		.address = sample->addr,
		.instruction_pointer = user_registers_of(task)->ip,
	};

	struct fault_start *start = storage_get(&fault_starts, task);

	time_fault(&record, start);
	find_area(&area, record.address, start, task);
	record.region = area.region;
	record.file = area.file;
	if (record.region == REGION_FILE)
		record.offset = record.address - area.start + area.offset;
	describe_task(&record.task, task, tid);
	if (*flags & THREAD_HAS_LOSS && report_loss(tid))
		*flags &= ~THREAD_HAS_LOSS;
	if (*flags & THREAD_HAS_LOSS || !submit_with_stack(NULL, &record.task.head, sizeof(record)))
		*flags |= note_loss(tid, 1, 0, 0);
	if (!(record.task.head.flags & FAULT_IN_KERNEL))
		keep_pace();
	return 0;
}
