#include "stack/walk.h"

#include <sys/param.h>

#include "base/memory.h"
#include "stack/sites.h"
#include "symbol/unwind/function_bounds.h"

struct walk {
	struct backtraces *backtraces;
	struct process *process;
	const struct raw_stack *raw;
	struct unwinder unwinder;
	enum site_kind kind; /* of the unwinder's ip */
	bool by_frame_pointer;
	bool has_gap; /* before the frame at that ip */

	/* Of the last frame that was added. Either may be NULL. */
	struct code_mapping *mapping;
	struct code_site *site;
};

static void add_frame(struct walk *walk)
{
	struct backtraces *backtraces = walk->backtraces;
	struct frames *frames = &backtraces->frames;
	bool is_return = walk->kind == SITE_RETURN;
	u64 ip = walk->unwinder.ip;
	struct code_mapping *mapping = process_mapping_at(walk->process, ip - is_return);
	struct code_site *site = sites_find(frames, mapping, ip, walk->kind);

	backtraces->depth++;
	if (!mapping && !backtraces->unmapped)
		backtraces->unmapped = ip - is_return;
	if (walk->has_gap)
		backtraces_push(backtraces, frames_gap(frames));
	if (!site || site->unreadable) {
		backtraces_push(backtraces,
				frames_generated(frames, walk->process, mapping, ip, is_return));
	} else {
		bool has_callee =
			site->called && !walk->has_gap && walk->site && !walk->site->unreadable;

		backtraces_push(backtraces, has_callee ? sites_first_frame(frames, mapping, site,
									   ip, walk->site)
						       : site->frames[0]);
		for (u32 i = 1; i < site->frame_count; i++)
			backtraces_push(backtraces, site->frames[i]);
	}
	walk->has_gap = false;
	walk->mapping = mapping;
	walk->site = site;
}

/* Return probes replace it, and arm64 signs it in the bits that its kernel does not use. */
static u64 true_return_address(const struct walk *walk, u64 address, u64 slot)
{
	static const u8 address_widths[] = { 48, 47, 42, 39 };
	const struct raw_stack *raw = walk->raw;

	for (size_t i = 0; walk->unwinder.arch->signature_bits && i < ARRAY_SIZE(address_widths);
	     i++) {
		u64 plain = address & ((1ULL << address_widths[i]) - 1);

		if (plain == raw->registers->trampoline ||
		    process_mapping_at(walk->process, plain - 1)) {
			address = plain;
			break;
		}
	}
	for (size_t i = 0; address == raw->registers->trampoline && i < raw->hidden_count; i++) {
		if (raw->hidden[i].slot == slot)
			return raw->hidden[i].address;
	}
	return address;
}

static const struct code_site *return_site(struct walk *walk, u64 address)
{
	return sites_find(&walk->backtraces->frames, process_mapping_at(walk->process, address - 1),
			  address, SITE_RETURN);
}

/* Nothing is known of generated code, or of a file that cannot be read. */
static bool may_be_return_address(struct walk *walk, u64 address)
{
	const struct code_site *site = return_site(walk, address);

	if (!site)
		return process_mapping_at(walk->process, address - 1);
	return site->unreadable || site->follows_call || site->is_planted ||
	       (site->rule && site->rule->outermost);
}

/* Whether it follows a call that may have led to the last frame. */
static bool may_lead_here(const struct walk *walk, const struct code_site *caller)
{
	const struct code_site *site = walk->site;

	if (!caller || !caller->called)
		return caller && caller->follows_call;
	if (!site || site->symbol || walk->kind != SITE_RETURN ||
	    !sites_keep_frame_pointers(walk->mapping))
		return site;

	/* No stub leads to a nameless function, and a tail call seldom to a frameless one. */
	return caller->object == site->object && site->address - caller->called < FUNCTION_REACH;
}

/* After a call of the function's own, the link register leads back into it. */
static bool return_address_is_in_link(struct walk *walk)
{
	struct unwinder caller = walk->unwinder;

	if (unwinder_has_saved_link(&caller) || unwind_leaf(&caller) != UNWIND_STEPPED)
		return false;

	const struct code_site *site = return_site(walk, caller.ip);

	return site && site->follows_call && (site->rule || !walk->site);
}

/* As after a call through NULL. In a file it may be left from an earlier call. */
static bool return_address_is_on_top(struct walk *walk)
{
	u64 slot = *unwinder_stack_pointer(&walk->unwinder);
	uint64_t word;

	if ((walk->site && !walk->site->unreadable) || !unwinder_read(&walk->unwinder, slot, &word))
		return false;

	const struct code_site *caller = return_site(walk, true_return_address(walk, word, slot));

	return walk->mapping ? may_lead_here(walk, caller) : caller && caller->follows_call;
}

static bool is_leaf(struct walk *walk)
{
	if (walk->kind == SITE_RETURN)
		return false;
	return walk->unwinder.arch->has_link_register ? return_address_is_in_link(walk)
						      : return_address_is_on_top(walk);
}

/*
 * A JVM's frames are full of old return addresses, each beside the frame pointer of its time. One
 * in use is beside the present frame pointer, if generated code has put any there.
 */
static bool may_be_live_return(struct walk *walk, u64 address, u64 below, u64 slot, u64 record)
{
	const struct code_site *caller = return_site(walk, address);
	bool is_known = caller && !caller->unreadable;

	if (is_known ? !may_lead_here(walk, caller)
		     : !process_mapping_at(walk->process, address - 1))
		return false;
	if (walk->site)
		return true;
	if (is_known)
		return below == record || below - slot >= THREAD_STACK_REACH;

	/* If it leads into the same function, that does keep a frame pointer. */
	const struct jit_names *names = walk->process->jit_names;
	const struct jit_name *name = jit_name_at(names, address - 1);

	return below == record && address != walk->unwinder.ip &&
	       !(name && name == jit_name_at(names, walk->unwinder.ip));
}

/*
 * If the last frame has no rule and keeps no frame pointer, the record is of a later one.
 * Its own return address then lies before that.
 */
static bool may_skip_callers(struct walk *walk, u64 start, u64 record)
{
	struct code_site *site =
		walk->site || !walk->mapping
			? walk->site
			: sites_ensure(walk->mapping, walk->unwinder.ip, walk->kind);
	bool is_return = walk->kind == SITE_RETURN;
	u64 size = walk->unwinder.arch->word_size, end = record;

	/* Before a prologue and after an epilogue, the frame pointer is saved nowhere. */
	uint64_t word, below = is_return ? 0 : record;

	if (!site || site->keeps_frame_pointer)
		return false;
	if (!walk->site && jit_keeps_frame_pointers(walk->process->jit_names))
		end = MIN(end, start + (is_return ? 0 : 2 * size));
	for (u64 slot = start; slot < end; slot += size) {
		if (!unwinder_read(&walk->unwinder, slot, &word))
			return walk->site && !site->unreadable;
		if (may_be_live_return(walk, true_return_address(walk, word, slot), below, slot,
				       record))
			return true;
		below = word;
	}
	site->keeps_frame_pointer = !walk->unwinder.arch->has_link_register || is_return;
	return false;
}

/* Reading instructions is slow, so a frame pointer that is usual and looks right goes first. */
static bool frame_pointer_will_do(struct walk *walk, bool knows_registers)
{
	u64 top = *unwinder_stack_pointer(&walk->unwinder);
	uint64_t record;

	if (walk->site->rule || !sites_keep_frame_pointers(walk->mapping) ||
	    (walk->unwinder.arch->has_link_register && walk->kind != SITE_RETURN))
		return false;
	return !knows_registers ||
	       (unwinder_frame_pointer(&walk->unwinder, &record) &&
		record - top < THREAD_STACK_REACH && !may_skip_callers(walk, top, record));
}

static void complete_rule(struct walk *walk, bool knows_registers)
{
	struct code_site *site = walk->site;

	if (site && !site->unreadable && !site->sought_flow &&
	    !frame_pointer_will_do(walk, knows_registers))
		sites_complete_rule(walk->mapping, site, walk->kind, walk->raw->user_chain);
}

static enum unwind_result step_without_rule(struct walk *walk)
{
	struct unwinder *unwinder = &walk->unwinder;
	bool had_frame_pointer = walk->by_frame_pointer;
	uint64_t record;

	if (is_leaf(walk))
		return unwind_leaf(unwinder);
	if (walk->kind == SITE_RETURN && !walk->mapping)
		return UNWIND_FAILED;
	/* Its tables might have said that the register is no frame pointer. */
	if (walk->site && walk->site->unreadable && walk->process->jit_names &&
	    !jit_name_at(walk->process->jit_names, unwinder->ip))
		return UNWIND_FAILED;

	struct unwinder caller = *unwinder;
	enum unwind_result result = unwind_by_frame_pointer(&caller);

	walk->by_frame_pointer = true;
	if (result != UNWIND_STEPPED)
		return had_frame_pointer ? result : UNWIND_FAILED;
	unwinder_frame_pointer(unwinder, &record);
	walk->has_gap = may_skip_callers(walk, *unwinder_stack_pointer(unwinder), record);
	*unwinder = caller;

	/* In a compiler's code, the register is then likely to point to something else. */
	return walk->has_gap && walk->site && !walk->site->unreadable &&
			       !(unwinder_frame_pointer(unwinder, &record) &&
				 record - *unwinder_stack_pointer(unwinder) < THREAD_STACK_REACH)
		       ? UNWIND_FAILED
		       : UNWIND_STEPPED;
}

/* To the caller of the last frame. */
static enum unwind_result step(struct walk *walk)
{
	struct unwinder *unwinder = &walk->unwinder;
	const struct unwind_rule *rule = walk->site ? walk->site->rule : NULL;
	u64 before = *unwinder_stack_pointer(unwinder), ip = unwinder->ip;
	bool was_return = walk->kind == SITE_RETURN;
	enum unwind_result result = rule ? unwind_by_rule(unwinder, rule) : step_without_rule(walk);
	u64 after = *unwinder_stack_pointer(unwinder);

	buffer_add(&walk->backtraces->steps,
		   &((struct unwind_step){ ip, rule, walk->by_frame_pointer && !walk->has_gap }),
		   sizeof(struct unwind_step));
	if (result != UNWIND_STEPPED)
		return unwinder->needed_lost_register ? UNWIND_FAILED : result;
	walk->by_frame_pointer &= !rule;
	walk->kind = rule && rule->signal_frame ? SITE_INTERRUPTED : SITE_RETURN;
	if (walk->kind != SITE_RETURN)
		return UNWIND_STEPPED;

	bool is_guess = !rule || rule->is_from_flow;

	if (!unwinder->ip)
		return walk->by_frame_pointer || (is_guess && !unwinder->arch->has_link_register)
			       ? UNWIND_FAILED
			       : UNWIND_OUTERMOST;
	if (after == before && was_return)
		return UNWIND_FAILED;
	unwinder->ip = true_return_address(walk, unwinder->ip,
					   after - return_address_size(unwinder->arch));
	if (!is_guess || may_be_return_address(walk, unwinder->ip))
		return UNWIND_STEPPED;
	if (rule && !process_mapping_at(walk->process, unwinder->ip - 1))
		walk->backtraces->unmapped = unwinder->ip - 1;
	return UNWIND_FAILED;
}

static enum stack_cut cut_for(const struct walk *walk, enum unwind_result result)
{
	if (result == UNWIND_OUTERMOST)
		return STACK_WHOLE;
	if (result == UNWIND_OTHER_STACK)
		return STACK_CUT_BY_SWITCH;
	if (result == UNWIND_FAILED)
		return walk->site && walk->site->unreadable ? STACK_CUT_NO_FILE : STACK_CUT_NO_RULE;
	if (walk->raw->crowded)
		return STACK_CUT_BY_LOAD;
	return walk->raw->chunk_count ? STACK_CUT_BY_SIZE : STACK_CUT_NO_STACK;
}

static enum stack_cut unwind(struct walk *walk)
{
	while (!backtraces_are_full(walk->backtraces)) {
		add_frame(walk);
		complete_rule(walk, true);

		enum unwind_result result = step(walk);

		if (result != UNWIND_STEPPED)
			return cut_for(walk, result);
	}
	return STACK_CUT_BY_COUNT;
}

/* As far as the copy of the top of the stack, and the rules, allow. */
static enum unwind_result unwind_top(struct walk *walk)
{
	while (!backtraces_are_full(walk->backtraces)) {
		complete_rule(walk, true);
		if (!(walk->site && walk->site->rule) && !is_leaf(walk))
			break;

		struct walk before = *walk;
		enum unwind_result result = step(walk);

		if (result != UNWIND_STEPPED) {
			*walk = before;
			return result;
		}
		add_frame(walk);
	}
	return UNWIND_FAILED;
}

/* Finds the first record that has not been unwound. Returns false if the chain went elsewhere. */
static bool join_chain(struct walk *walk, size_t *index, uint64_t *record)
{
	struct unwinder *unwinder = &walk->unwinder;
	uint64_t pointer;

	for (*record = walk->raw->registers->bp; *record < *unwinder_stack_pointer(unwinder);
	     ++*index) {
		if (*index == walk->raw->user_count || !unwinder_read(unwinder, *record, record))
			return false;
	}
	return unwinder_frame_pointer(unwinder, &pointer) && pointer == *record;
}

/* `record` is the address of the next, or 0 if that is not known. */
static bool hides_caller(struct walk *walk, u64 record)
{
	if (walk->site && walk->site->rule)
		return !walk->site->rule->has_frame_record;
	return record && may_skip_callers(walk, *unwinder_stack_pointer(&walk->unwinder), record);
}

/* Nothing tells where a chain of frame pointers truly ends, but for the unwind tables. */
static enum stack_cut follow_chain(struct walk *walk)
{
	const struct raw_stack *raw = walk->raw;
	bool is_live = !walk->backtraces->frames.options.from_perf;
	size_t hidden = 0, first = 0;
	uint64_t record = 0;

	if (backtraces_are_full(walk->backtraces))
		return STACK_CUT_BY_COUNT;
	add_frame(walk);
	if (raw->place_only || (is_live && unwind_top(walk) == UNWIND_OUTERMOST))
		return STACK_WHOLE;
	if (is_live && !join_chain(walk, &first, &record))
		return backtraces_are_full(walk->backtraces) ? STACK_CUT_BY_COUNT
							     : STACK_CUT_NO_FRAME_POINTER;
	if (!is_live)
		complete_rule(walk, false);
	while (hidden < raw->hidden_count && raw->hidden[hidden].slot < record)
		hidden++;
	for (size_t i = first; i < raw->user_count; i++) {
		u64 ip = true_return_address(
			walk, raw->user_chain[i] & ~walk->unwinder.arch->signature_bits, 0);

		if (backtraces_are_full(walk->backtraces))
			return STACK_CUT_BY_COUNT;
		if (ip == raw->registers->trampoline && hidden < raw->hidden_count)
			ip = raw->hidden[hidden++].address;

		/* Go's runtime calls some functions in the name of one that it has interrupted. */
		const struct unwind_rule *rule = walk->site ? walk->site->rule : NULL;
		bool is_interrupted =
			is_live && rule && rule->signal_frame && rule->has_frame_record;

		if (is_live && !is_interrupted && !may_be_return_address(walk, ip))
			break;
		walk->has_gap = hides_caller(walk, i == first ? record : 0);
		walk->unwinder.ip = ip;
		walk->kind = is_interrupted ? SITE_INTERRUPTED : SITE_RETURN;
		add_frame(walk);
		complete_rule(walk, false);
	}
	if (raw->chain_is_full)
		return STACK_CUT_BY_COUNT;
	return walk->site && walk->site->rule && walk->site->rule->outermost
		       ? STACK_WHOLE
		       : STACK_CUT_NO_FRAME_POINTER;
}

enum stack_cut walk_user_stack(struct backtraces *backtraces, struct process *process,
			       const struct raw_stack *raw)
{
	const struct user_registers *registers = raw->registers;
	const struct arch *arch = arch_of_registers(registers);
	bool may_be_in_call = arch->has_link_register || (s64)registers->orig_ax >= 0;
	struct walk walk = { backtraces,
			     process,
			     raw,
			     { arch, .link_is_live = true, .ip = registers->ip,
			       .chunks = raw->chunks, raw->chunk_count },
			     may_be_in_call ? SITE_AFTER_SYSTEM_CALL : SITE_INTERRUPTED };

	arch->load_registers(registers, walk.unwinder.registers);
	return raw->user_chain || raw->place_only ? follow_chain(&walk) : unwind(&walk);
}
