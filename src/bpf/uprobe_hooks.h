/*
 * The program behind every user probe.
 *
 * A return probe leaves the stack alone, as unwinders and Go's runtime read it: it sits on the
 * function's ret instructions. A tail call has none, so there the thread is noted, and spoor puts
 * a probe on the return address, the first time that it is seen.
 */
#pragma once

#include "bpf/holds.h"
#include "bpf/point_hooks.h"

/* An entry may be probed after the prologue, which has moved the stack pointer. */
#define ANY_FRAME 0

/* One call of a function, or one return address in a process. */
struct call_site_key {
	u32 id;
	u32 site;
	u64 place;
};

struct pending_return {
	u64 caller;
	u64 function;
};

/* User space sizes these. The first is by thread and stack pointer. */
MAP(taken_jumps, LRU_HASH, 1, struct call_site_key, struct pending_return);

/* By process and address: the count of the process's execs when the address was probed. */
MAP(known_callers, LRU_HASH, 1, struct call_site_key, u64);

static __always_inline void have_caller_probed(struct task_struct *task, u32 site, u64 caller)
{
	struct call_site_key key = { task->tgid, site, caller };
	u64 program = image_id(task);
	u64 *known = bpf_map_lookup_elem(&known_callers, &key);

	if (known && *known == program)
		return;

	/* If spoor is stopped, it is asked again the next time. */
	if (notify(task, NOTICE_CALLER, site, caller) && await_answer(CHANNEL_WATCHER))
		bpf_map_update_elem(&known_callers, &key, &program, BPF_ANY);
}

static __always_inline void note_jump(struct call_site_key *call, struct pending_return *pending)
{
	if (bpf_map_update_elem(&taken_jumps, call, pending, BPF_ANY))
		count_lost_notice(CHANNEL_WATCHER);
}

/* Forgets the call's jump. Only a tail call's has a caller. */
static __always_inline bool belongs_to_other_function(struct call_site_key *call)
{
	struct pending_return *pending = bpf_map_lookup_elem(&taken_jumps, call);
	bool is_foreign = pending && !pending->caller;

	if (pending)
		bpf_map_delete_elem(&taken_jumps, call);
	return is_foreign;
}

/* If the call was left by an exception, the handler's calls have overwritten its return address. */
static __always_inline bool resumes(const struct pt_regs *regs, struct call_site_key *call,
				    u64 here, struct pending_return *hit)
{
	call->place -= RETURN_SLOT_SIZE;

	struct pending_return *pending = bpf_map_lookup_elem(&taken_jumps, call);

	if (!pending)
		return false;
	*hit = *pending;
	bpf_map_delete_elem(&taken_jumps, call);
	return hit->caller == return_address(regs, call->place) && hit->caller == here;
}

/* Inlined, its variables and those of a hit with a backtrace would overflow BPF's stack. */
static __noinline bool is_reported(struct pt_regs *regs, u64 bits, struct pending_return *hit)
{
	union uprobe_cookie cookie = { .bits = bits };
	struct task_struct *task = bpf_get_current_task_btf();
	struct call_site_key call = { task->pid, cookie.site, regs->sp };

	if (!hit_is_wanted())
		return false;
	switch (cookie.kind) {
	case UPROBE_LOOP_HEAD:
		if (!bpf_map_delete_elem(&taken_jumps, &call))
			return false;
		call.place = ANY_FRAME;
		return !cookie.has_jumps || bpf_map_delete_elem(&taken_jumps, &call);
	case UPROBE_FORWARD:
		call.place = ANY_FRAME;
		if (is_taken(cookie, regs))
			note_jump(&call, hit);
		return false;
	case UPROBE_OTHER_VERSION_CALL:
		call.place -= RETURN_SLOT_SIZE;
		note_jump(&call, hit);
		return false;
	case UPROBE_BACK_JUMP:
		if (is_taken(cookie, regs))
			note_jump(&call, hit);
		return false;
	case UPROBE_RETURN:
		if (cookie.has_jumps && belongs_to_other_function(&call))
			return false;

		hit->caller = return_address(regs, regs->sp);
		return true;
	case UPROBE_TAIL_CALL:
		if (!is_taken(cookie, regs) || belongs_to_other_function(&call))
			return false;
		hit->caller = return_address(regs, regs->sp);
		have_caller_probed(task, cookie.site, hit->caller);
		note_jump(&call, hit);
		return false;
	case UPROBE_RESUMPTION:
		return resumes(regs, &call, hit->function, hit);
	case UPROBE_BYPASS:
		call.place -= RETURN_SLOT_SIZE;
		bpf_map_delete_elem(&taken_jumps, &call);
		return false;
	case UPROBE_LOADER:
		await_answer(CHANNEL_WATCHER);
		return false;
	default:
		return false;
	}
}

SEC("?uprobe.s")
int on_uprobe(struct pt_regs *regs)
{
	use_thread_stack(regs);

	union uprobe_cookie cookie = { .bits = bpf_get_attach_cookie(regs) };
	struct pending_return hit = { .function = regs->ip - cookie.distance };

	if (cookie.kind == UPROBE_HIT || is_reported(regs, cookie.bits, &hit))
		record_probe(regs, cookie.site, hit.function, hit.caller,
			     cookie.kind == UPROBE_RESUMPTION);
	keep_pace();
	return 0;
}
