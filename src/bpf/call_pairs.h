/*
 * Should the kernel skip a call's exit and the next call's entry, the second result must not pass
 * for the first. So a hash of the call's number and arguments is kept from one hook to the other.
 */
#pragma once

#include "bpf/threads.h"

#define ANY_CALL 0

THREAD_TABLE(call_hashes);

static __always_inline u8 *kept_call_hash(void)
{
	return SETTING(hooks_preemptible)
		       ? thread_slot(&call_hashes, 0, bpf_get_current_task_btf()->pid, 1)
		       : NULL;
}

/* Inlined, it would take stack that the call hooks need. */
static __noinline u8 hash_call(const struct pt_regs *regs)
{
	u64 args[CALL_ARG_COUNT];

	read_arguments(args, abi_of(bpf_get_current_task_btf()), regs);

	u64 sum = call_number(regs) + (args[0] << 9) + (args[1] << 18) + (args[2] << 27);

	return sum * 0x9e3779b97f4a7c15ULL >> 56 ?: 1;
}

/* With NULL, any exit is the call's own. That is for execve, which replaces the registers. */
static __always_inline void note_call(const struct pt_regs *regs)
{
	u8 *kept = kept_call_hash();

	if (kept)
		*kept = regs ? hash_call(regs) : ANY_CALL;
}

/* sigreturn replaces them too, and leaves -1 for a number. */
static __always_inline bool is_noted_call(const struct pt_regs *regs)
{
	u8 *kept = kept_call_hash();

	return !kept || *kept == ANY_CALL || call_number(regs) == -1U || *kept == hash_call(regs);
}
