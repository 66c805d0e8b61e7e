/* The programs for tracepoints, the clock and kernel probes, and what user probes call. */
#pragma once

#include "bpf/cpu_variables.h"
#include "bpf/points.h"
#include "bpf/vector_registers.h"

#define RETRY_LIMIT 24

__noinline int attempt_user_hit(struct hit *hit)
{
	if (!hit)
		return 0;
	pin_hit();
	attempt_hit(hit, NULL);
	unpin_hit();
	return 0;
}

__noinline u64 find_cold_page(u64 address, u32 size)
{
	u64 end = address + size;
	u8 byte;

	for (u32 i = 0; i <= POINT_FIXED_LIMIT / FETCH_PAGE_SIZE && address <= end; i++) {
		if (fetch_read(&byte, 1, address))
			return address;
		address = (address | (FETCH_PAGE_SIZE - 1)) + 1;
	}
	return 0;
}

/* Brings in the first page that a failed read lacked. If there is none, the failure stands. */
static __always_inline void bring_in_page(struct hit *hit)
{
	u64 address = find_cold_page(hit->failed_address, hit->failed_size);
	u8 byte;

	if (!address || bpf_copy_from_user(&byte, 1, (void *)address) ||
	    fetch_read(&byte, 1, address))
		hit->retry_from = hit->failed_step + 1;
}

/* For a user probe. `caller` may be 0. With `has_returned`, the thread is there already. */
static __always_inline void record_probe(struct pt_regs *context, u32 site, u64 site_address,
					 u64 caller, bool has_returned)
{
	struct hit hit;

	if (!begin_hit(&hit, site))
		return;
	take_registers(hit.r, context);
	hit.r[POINT_SITE] = site_address;
	hit.r[POINT_RSP] -= has_returned ? RETURN_SLOT_SIZE : 0;
	hit.caller = caller;
	if (thread_has_loss(hit.tid))
		hit.is_muted = !flush_losses(hit.tid);

	const struct point_step *first = bpf_map_lookup_elem(&point_steps, &site);

	if (first && first->flags & SITE_NEEDS_VECTORS)
		hit.vectors = saved_vector_registers();
	hit.retry_from = 0;
	attempt_user_hit(&hit);
	for (int retries = 1; hit.outcome == OUTCOME_NEEDS_PAGE && retries <= RETRY_LIMIT;
	     retries++) {
		bring_in_page(&hit);
		if (retries == RETRY_LIMIT)
			hit.retry_from = ~0U;
		attempt_user_hit(&hit);
	}
	if (hit.outcome == OUTCOME_LOST)
		note_lost_hit(hit.tid);
}

enum hit_context {
	HIT_PINNED,
	HIT_IN_INTERRUPT,
	HIT_PREEMPTIBLE
};

static __always_inline void record_kernel_hit(struct hit *hit, void *context,
					      enum hit_context where)
{
	bool in_interrupt = where == HIT_IN_INTERRUPT;

	if (!in_interrupt && thread_has_loss(hit->tid))
		hit->is_muted = !flush_losses(hit->tid);
	if (where == HIT_PREEMPTIBLE)
		pin_hit();
	attempt_hit(hit, context);
	if (where == HIT_PREEMPTIBLE)
		unpin_hit();
	if (hit->outcome != OUTCOME_LOST)
		return;
	if (in_interrupt)
		count_unplaced_loss(1, 0);
	else
		note_lost_hit(hit->tid);
}

/* The tracepoints of single calls leave out 32-bit ones. */
static __always_inline u32 site_of_call(u32 table, void *context)
{
	u32 number = SYSCALL_SLOTS;

	bpf_probe_read_kernel(&number, sizeof(number), context + CALL_NUMBER_OFFSET);
	if (number >= SYSCALL_SLOTS || abi_of(bpf_get_current_task_btf()) != ABI_NATIVE)
		return 0;

	u32 index = table + 1 + number;
	const struct point_step *entry = bpf_map_lookup_elem(&point_steps, &index);

	return entry ? entry->constant : 0;
}

/* Returning 0 would hide the hit from others who trace it with perf. */
SEC("?tracepoint")
int on_tracepoint(void *context)
{
	use_thread_stack(context);

	struct hit hit;

	if (begin_hit(&hit, 0)) {
		hit.site = bpf_get_attach_cookie(context);
		record_kernel_hit(&hit, context, HIT_PINNED);
	}
	return 1;
}

/* On a tracepoint of all calls, in place of those of single ones. The cookie is their table. */
SEC("?tracepoint")
int on_any_call(void *context)
{
	struct hit hit;

	if (begin_hit(&hit, 0)) {
		hit.site = site_of_call(bpf_get_attach_cookie(context), context);
		if (hit.site)
			record_kernel_hit(&hit, context, HIT_PINNED);
	}
	return 1;
}

SHARED_ARRAY(skipped_hits, sizeof(u64));

/* For kernels that do not count how often they skip the programs above. They never skip this. */
SEC("?raw_tp")
int count_skipped(void *context)
{
	u32 first = 0, nesting;
	u64 *count = bpf_map_lookup_elem(&skipped_hits, &first);

	if (count && read_cpu_variable(&nesting, SETTING(points.nesting_offset)) && nesting &&
	    hit_is_wanted())
		__sync_fetch_and_add(count, 1);
	return 0;
}

SEC("?perf_event")
int on_clock(struct pt_regs *context)
{
	struct hit hit;

	if (begin_hit(&hit, SETTING(points.clock_site))) {
		hit.r[POINT_SITE] = context->ip;
		hit.is_sample = true;
		record_kernel_hit(&hit, context,
				  is_user_mode(context) ? HIT_PINNED : HIT_IN_INTERRUPT);
	}
	return 0;
}

static __always_inline void take_cookie(struct hit *hit, void *context)
{
	u64 cookie = bpf_get_attach_cookie(context);
	u64 nearby = !KERNEL_CODE_IN_TOP_2_GB && cookie >> 32 ? hit->r[POINT_RIP] : 0;

	hit->site = cookie;
	hit->r[POINT_SITE] = hit->r[POINT_RIP] = nearby + (s32)((cookie >> 32) - nearby);
}

/* Returning 0 keeps the hit from the perf event, which is spoor's own. */
SEC("?kprobe")
int on_kprobe(struct pt_regs *context)
{
	struct hit hit;

	if (begin_hit(&hit, 0)) {
		take_registers(hit.r, context);

		u64 next = hit.r[POINT_RIP];

		take_cookie(&hit, context);
		/* Only a return probe sees another address than that after its breakpoint. */
		if (hit.r[POINT_SITE] && next - hit.r[POINT_SITE] > LONGEST_INSTRUCTION)
			hit.caller = next;
		record_kernel_hit(&hit, context, HIT_PINNED);
	}
	return 0;
}

/* fentry and fexit; see capture/points/function_programs.h. */
SEC("?function")
int on_function(void *context)
{
	struct hit hit;

	if (begin_hit(&hit, 0)) {
		if (!KERNEL_CODE_IN_TOP_2_GB)
			hit.r[POINT_RIP] = bpf_get_func_ip(context);
		take_cookie(&hit, context);
		bpf_get_func_arg(context, 0, &hit.r[POINT_RDI]);
		bpf_get_func_arg(context, 1, &hit.r[POINT_RSI]);
		bpf_get_func_arg(context, 2, &hit.r[POINT_RDX]);
		bpf_get_func_arg(context, 3, &hit.r[POINT_RCX]);
		bpf_get_func_arg(context, 4, &hit.r[POINT_R8]);
		bpf_get_func_arg(context, 5, &hit.r[POINT_R9]);
		bpf_get_func_ret(context, &hit.r[POINT_RAX]);
		record_kernel_hit(&hit, context, HIT_PREEMPTIBLE);
	}
	return 0;
}
