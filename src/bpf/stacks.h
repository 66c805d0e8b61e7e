/*
 * Adds the current thread's stack to a record: the kernel's frames, the program's registers, and a
 * copy of the used part of its stack, which the reader unwinds. The ring must have the size and
 * the slack of a ring for calls.
 */
#pragma once

#include "abi/fetch_run.h"
#include "bpf/rings.h"

#define STACK_TURN_LIMIT 4096
#define STACK_MINIMUM_ROOM 512
#define CROWDED_COPY_LIMIT 2048
#define TOP_COPY_SIZE 256
#define MAIN_STACK_REACH (64 << 20)

#define HIDDEN_RETURN_LIMIT 64

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct return_instance {
	unsigned long stack;
	unsigned long orig_ret_vaddr;
	struct return_instance *next;
};

struct uprobe_task {
	struct return_instance *return_instances;
	unsigned long vaddr;
	unsigned long xol_vaddr;
};

struct xol_area {
	unsigned long vaddr;
};

#pragma clang attribute pop

/* User space sizes it. */
MAP(frame_hints, LRU_HASH, 1, struct hint_key, struct frame_hint);

/* It takes the place of a finished plan's registers, where the verifier does not follow values. */
struct stack_copy {
	u64 next; /* the address to read */
	u64 end;
	u64 used;
	u64 limit;
	u64 chain;	   /* the offset of the PIECE_USER_CHAIN */
	u64 stack_pointer; /* from which on all is to be copied; 0 if nothing is */
	u64 frame_pointer;
	struct hint_key frame;
};

static __always_inline struct stack_copy *stack_copy_of(struct ring *ring)
{
	return (struct stack_copy *)ring->fetch.r;
}

static __always_inline struct piece *stack_piece_at(struct ring *ring, u64 offset)
{
	return (struct piece *)fetch_place(ring->data, offset);
}

/* Pages that were never touched, as in a large frame, cannot be read and are not needed. */
static long copy_stack_page(u64 turn, struct ring **context)
{
	struct stack_copy *copy = stack_copy_of(*context);
	u64 size = FETCH_PAGE_SIZE - copy->next % FETCH_PAGE_SIZE;
	struct piece *piece = stack_piece_at(*context, copy->used);

	if (copy->next >= copy->end || copy->used + STACK_MINIMUM_ROOM > copy->limit)
		return true;
	if (size > copy->end - copy->next)
		size = RECORD_ALIGN(copy->end - copy->next);
	if (size > copy->limit - copy->used - sizeof(*piece))
		size = (copy->limit - copy->used - sizeof(*piece)) & ~7ULL;
	fetch_pin(size);
	if (size > FETCH_PAGE_SIZE)
		return true;
	*piece = (struct piece){ copy->next, size, PIECE_STACK_MEMORY };
	if (!bpf_probe_read_user(piece + 1, size, (void *)copy->next))
		copy->used += sizeof(*piece) + RECORD_ALIGN(size);
	copy->next += size;
	return false;
}

static long follow_hint(u64 turn, struct ring **context)
{
	struct stack_copy *copy = stack_copy_of(*context);
	const struct frame_hint *hint = bpf_map_lookup_elem(&frame_hints, &copy->frame);
	struct piece *piece = stack_piece_at(*context, copy->used);
	u8 *saved = (u8 *)(piece + 1);

	if (!hint || copy->used + STACK_MINIMUM_ROOM > copy->limit)
		return true;
	if (hint->outermost || (hint->from_frame_pointer && !copy->frame_pointer)) {
		copy->stack_pointer = 0;
		return true;
	}

	u64 end = (hint->from_frame_pointer ? copy->frame_pointer : copy->stack_pointer) +
		  hint->frame_size;
	u64 size = hint->saved_size, depth = hint->frame_pointer_depth;

	if (end <= copy->stack_pointer || bpf_probe_read_user(saved, size, (void *)(end - size)))
		return true;
	*piece = (struct piece){ end - size, size, PIECE_STACK_MEMORY };
	copy->used += sizeof(*piece) + size;
	copy->stack_pointer = end;
	copy->frame.ip = *(u64 *)(saved + (u8)(size - sizeof(u64)));
	copy->frame.is_innermost = false;
	if (depth)
		copy->frame_pointer = *(u64 *)(saved + (u8)(size - depth));
	return end + UNHINTED_COPY_LIMIT / 4 > copy->end && end <= copy->end;
}

static long follow_frame_pointer(u64 turn, struct ring **context)
{
	struct stack_copy *copy = stack_copy_of(*context);
	u64 frame[2];

	if (copy->used + sizeof(u64) > copy->limit ||
	    bpf_probe_read_user(frame, sizeof(frame), (void *)copy->next) || !frame[1])
		return true;
	*(u64 *)stack_piece_at(*context, copy->used) = frame[1];
	stack_piece_at(*context, copy->chain)->size += sizeof(u64);
	copy->used += sizeof(u64);
	if (frame[0] <= copy->next)
		return true;
	copy->next = frame[0];
	return false;
}

static long add_hidden_return(u64 turn, struct ring **context)
{
	struct stack_copy *copy = stack_copy_of(*context);
	struct return_instance *instance = (struct return_instance *)copy->next;
	struct piece *piece = stack_piece_at(*context, copy->used);

	if (!instance || copy->used + STACK_MINIMUM_ROOM > copy->limit)
		return true;
	*piece = (struct piece){ BPF_CORE_READ(instance, stack), sizeof(u64), PIECE_HIDDEN_RETURN };
	*(u64 *)(piece + 1) = BPF_CORE_READ(instance, orig_ret_vaddr);
	copy->used += sizeof(*piece) + sizeof(u64);
	copy->next = (u64)BPF_CORE_READ(instance, next);
	return false;
}

static long find_signal_frame(u64 turn, struct ring **context)
{
	struct stack_copy *copy = stack_copy_of(*context);
	u64 state = (copy->end - turn * FPU_STATE_ALIGNMENT) & -FPU_STATE_ALIGNMENT;
	u64 pointer = 0;

	bpf_probe_read_user(&pointer, sizeof(pointer), (void *)(state - FPU_STATE_MARK_DEPTH));
	if (pointer != FPU_STATE_MARK(state))
		return false;
	bpf_probe_read_user(&copy->stack_pointer, sizeof(u64),
			    (void *)(state - SAVED_STACK_POINTER_DEPTH));
	return true;
}

/* The C library puts a thread's control block at the top of its stack. */
static __always_inline u64 stack_size_in_use(struct task_struct *task, u64 pointer)
{
	u64 to_start = task->mm->start_stack + sizeof(u64) - pointer;
	u64 to_control_block = thread_pointer(task) - pointer;
	u64 size = to_control_block < THREAD_STACK_REACH ? to_control_block
		   : to_start < MAIN_STACK_REACH	 ? to_start
							 : SETTING(stacks.blind_copy_limit);

	return size < SETTING(stacks.copy_limit) ? size : SETTING(stacks.copy_limit);
}

static __always_inline void copy_stack(struct ring *ring, struct task_struct *task,
				       const struct user_registers *registers)
{
	struct stack_copy *copy = stack_copy_of(ring);
	u64 pointer = copy->stack_pointer = registers->sp;

	copy->end = pointer + stack_size_in_use(task, pointer);
	if (pointer - task->sas_ss_sp < task->sas_ss_size) {
		copy->next = pointer - RED_ZONE;
		copy->end = task->sas_ss_sp + task->sas_ss_size;
		copy->stack_pointer = 0;
		bpf_loop(FPU_STATE_LIMIT / FPU_STATE_ALIGNMENT, find_signal_frame, &ring, 0);
		bpf_loop(STACK_TURN_LIMIT, copy_stack_page, &ring, 0);
	} else if (HAS_FRAME_HINTS && copy->end - pointer > UNHINTED_COPY_LIMIT) {
		copy->frame_pointer = registers->bp;
		copy->frame = (struct hint_key){ registers->image, registers->ip, true };
		bpf_loop(HINTED_FRAME_LIMIT, follow_hint, &ring, 0);
	}
	pointer = copy->stack_pointer;
	copy->next = (pointer - RED_ZONE) & ~7ULL;
	copy->end = pointer ? pointer + stack_size_in_use(task, pointer) : 0;
	bpf_loop(STACK_TURN_LIMIT, copy_stack_page, &ring, 0);
}

/* While a probed instruction is stepped, it runs from a copy elsewhere. */
static __always_inline void undo_probes(struct ring *ring, struct task_struct *task,
					struct user_registers *registers)
{
	registers->trampoline = 0;
	if (!bpf_core_field_exists(task->utask) || !task->utask)
		return;
	registers->trampoline = task->mm->uprobes_state.xol_area->vaddr;
	if (task->utask->xol_vaddr && registers->ip - task->utask->xol_vaddr < 16)
		registers->ip += task->utask->vaddr - task->utask->xol_vaddr;
	stack_copy_of(ring)->next = (u64)task->utask->return_instances;
	bpf_loop(HIDDEN_RETURN_LIMIT, add_hidden_return, &ring, 0);
}

static __always_inline void add_user_stack(struct ring *ring)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct stack_copy *copy = stack_copy_of(ring);
	struct piece *piece = stack_piece_at(ring, copy->used);
	struct user_registers *registers = (struct user_registers *)(piece + 1);

	if (!task->mm || is_kernel_worker(task) || copy->used + sizeof(*piece) > copy->limit)
		return;
	if (copy->used + STACK_MINIMUM_ROOM > copy->limit) {
		*piece = (struct piece){ COPY_CROWDED, 0, PIECE_REGISTERS };
		copy->used += sizeof(*piece);
		return;
	}

	*piece = (struct piece){ 0, CAPTURED_REGISTERS_SIZE, PIECE_REGISTERS };
	take_user_registers(registers, task);
	copy->used += sizeof(*piece) + CAPTURED_REGISTERS_SIZE;
	registers->image = image_id(task);
	undo_probes(ring, task, registers);
	if (SETTING(stacks.follows_frame_pointers)) {
		/* The innermost functions are the ones most likely to have no frame pointer. */
		copy->next = (registers->sp - RED_ZONE) & ~7ULL;
		copy->end = registers->sp + TOP_COPY_SIZE;
		copy->limit -= sizeof(*piece);
		bpf_loop(2, copy_stack_page, &ring, 0);
		copy->limit += sizeof(*piece);
		*stack_piece_at(ring, copy->used) = (struct piece){ .kind = PIECE_USER_CHAIN };
		copy->chain = copy->used;
		copy->used += sizeof(*piece);
		copy->next = registers->bp;
		bpf_loop(STACK_TURN_LIMIT, follow_frame_pointer, &ring, 0);
		return;
	}
	/* An event with a part of its stack is better than none. */
	if (ring_fill(ring) > SETTING(ring_size) / 4 * 3 &&
	    copy->used + CROWDED_COPY_LIMIT < copy->limit)
		copy->limit = copy->used + CROWDED_COPY_LIMIT;
	copy_stack(ring, task, registers);
	if (copy->next < copy->end)
		piece->key = COPY_CROWDED;
}

static __always_inline void add_kernel_stack(struct ring *ring, void *context)
{
	struct stack_copy *copy = stack_copy_of(ring);
	struct piece *piece = stack_piece_at(ring, copy->used);

	if (copy->used + sizeof(*piece) + KERNEL_FRAME_LIMIT * sizeof(u64) > copy->limit)
		return;

	long size = bpf_get_stack(context, piece + 1, KERNEL_FRAME_LIMIT * sizeof(u64), 0);

	if (size <= 0)
		return;
	*piece = (struct piece){ 0, size, PIECE_KERNEL_CHAIN };
	copy->used += sizeof(*piece) + size;
}

static __always_inline bool stacks_are_wanted(void)
{
	return SETTING(stacks.wanted);
}

/*
 * Appends pieces to the record of `size` bytes at the ring's head, and returns its new size. With
 * `context`, the program's own argument, the kernel's frames come too. It overwrites ring->fetch.r.
 */
static __always_inline u32 append_stack(void *context, struct ring *ring, u32 size)
{
	if (!stacks_are_wanted())
		return size;

	u32 start = head_offset(ring);
	u64 room = SETTING(ring_size) - ring_fill(ring);

	*stack_copy_of(ring) = (struct stack_copy){
		.used = start + size,
		.limit = start + (room < SETTING(record_limit) ? (u32)room : SETTING(record_limit)),
	};
	if (context)
		add_kernel_stack(ring, context);
	add_user_stack(ring);
	return stack_copy_of(ring)->used - start;
}
