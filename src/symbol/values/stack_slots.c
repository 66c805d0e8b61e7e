#include "symbol/values/stack_slots.h"

#include <stdlib.h>
#include <sys/param.h>

#include "symbol/code/instructions.h"

#define SCAN_LIMIT 16384
#define LOOK_AHEAD 256

/* Counted from the frame address where that is possible: then `base` is PROGRAM_COUNTER. */
struct slot {
	unsigned int base;
	int64_t offset;
	uint64_t size; /* 0 for an address that is taken */
};

/* What the code does from the function's start to the frame's address. */
struct prologue {
	struct slot *stores;
	size_t store_count;
	size_t done_count; /* the rest come just after the address, before any jump or call */

	register_set changed;

	/* From the stack pointer up to the frame pointer, as code may reach one slot by either. */
	int64_t gap;
	bool knows_gap;

	bool calls;
	bool unknown;
};

static struct slot slot_by_rule(const struct prologue *prologue, struct frame_rule rule,
				struct slot slot)
{
	if (prologue->knows_gap && slot.base != rule.base &&
	    (rule.base == STACK_POINTER || rule.base == FRAME_POINTER)) {
		slot.offset += slot.base == FRAME_POINTER ? prologue->gap : -prologue->gap;
		slot.base = rule.base;
	}
	if (slot.base == rule.base)
		return (struct slot){ PROGRAM_COUNTER, slot.offset - rule.offset, slot.size };
	return slot;
}

static void note_gap(struct prologue *prologue, const struct effect *effect)
{
	bool adds_to_sp = effect->kind == EFFECT_ADDRESS && effect->base == STACK_POINTER;

	if (adds_to_sp && effect->target == FRAME_POINTER) {
		prologue->gap = effect->offset;
		prologue->knows_gap = true;
	} else if (adds_to_sp && effect->target == STACK_POINTER && effect->offset < 0) {
		prologue->gap -= effect->offset;
	} else if (effect->changed & (REGISTER_BIT(STACK_POINTER) | REGISTER_BIT(FRAME_POINTER))) {
		prologue->knows_gap = false;
	}
}

static void note_effect(struct call_frame *frame, uint64_t address, struct effect effect)
{
	struct prologue *prologue = frame->prologue;
	bool is_store = effect.kind == EFFECT_STORE;
	struct slot slot = { effect.base, effect.offset, is_store ? effect.size : 0 };
	bool makes_frame =
		effect.target == STACK_POINTER ||
		(effect.target == FRAME_POINTER && frame->inspection->arch->has_link_register);

	prologue->changed |= effect.changed;
	if ((slot.base == STACK_POINTER || slot.base == FRAME_POINTER) &&
	    (is_store || (effect.kind == EFFECT_ADDRESS && !makes_frame)))
		ARENA_APPEND(&frame->inspection->arena, prologue->stores, prologue->store_count,
			     slot_by_rule(prologue,
					  frame_rule_at(frame->inspection->binary, address), slot));
	if (address < frame->address)
		note_gap(prologue, &effect);
}

/* Returns the address at which it has stopped. */
static uint64_t scan(struct call_frame *frame, uint64_t address, uint64_t end, bool one_block)
{
	struct binary *binary = frame->inspection->binary;
	struct instruction next;

	for (; address < end && instruction_at(binary, address, &next) &&
	       !(one_block && next.control > CONTROL_PADDING);
	     address += next.length) {
		frame->prologue->calls |= next.control == CONTROL_CALL;
		note_effect(frame, address, frame->inspection->arch->effect_at(binary, address));
	}
	return address;
}

static const struct prologue *prologue_of(struct call_frame *frame)
{
	if (frame->prologue)
		return frame->prologue;

	struct prologue *prologue = arena_allocate(&frame->inspection->arena, 1, sizeof(*prologue));

	frame->prologue = prologue;
	prologue->unknown = frame->address - frame->entry > SCAN_LIMIT ||
			    scan(frame, frame->entry, frame->address, false) != frame->address;
	prologue->done_count = prologue->store_count;

	register_set changed = prologue->changed;

	scan(frame, frame->address, frame->address + LOOK_AHEAD, true);
	prologue->changed = changed;
	return prologue;
}

bool frame_has_called(struct call_frame *frame)
{
	return prologue_of(frame)->calls || prologue_of(frame)->unknown;
}

bool frame_may_repeat(const struct call_frame *frame)
{
	struct code code = code_of_entry(frame->inspection->binary, frame->function);
	bool repeats = !code.count;

	for (size_t i = 0; i < code.count; i++) {
		const struct instruction *jump = &code.instructions[i];

		if (jump->address < frame->entry || jump->address >= frame->address)
			repeats |= jump->control == CONTROL_INDIRECT ||
				   (jump->target > frame->entry && jump->target <= frame->address);
	}
	free(code.instructions);
	return repeats;
}

static bool term_is_kept(const struct prologue *prologue, const struct term *term)
{
	if (!term)
		return true;
	if (term->op == TERM_REGISTER)
		return !(prologue->changed & REGISTER_BIT(term->constant));
	return term_is_kept(prologue, term->a) && term_is_kept(prologue, term->b);
}

bool frame_keeps(struct call_frame *frame, struct location location)
{
	for (size_t i = 0; i < location.count; i++) {
		if (!term_is_kept(prologue_of(frame), location.parts[i].term))
			return false;
	}
	return !frame_has_called(frame);
}

/* Returns false unless the variable has one location, which starts from a slot. */
static bool find_slot(struct call_frame *frame, Dwarf_Die *variable, struct slot *slot)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (!frame->function || !location_attribute(variable, DW_AT_location, &attribute) ||
	    dwarf_getlocation(&attribute, &ops, &count) != 0 || !count ||
	    (ops[count - 1].atom == DW_OP_stack_value && (count < 2 || ops[1].atom != DW_OP_deref)))
		return false;
	if (count > 1)
		slot->size = 1;
	slot->offset = ops->number;
	if (ops->atom == DW_OP_fbreg) {
		slot->base = frame_base_register(frame);
		if (slot->base == NO_REGISTER) {
			slot->base = PROGRAM_COUNTER;
			return true;
		}
	} else if (ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31) {
		slot->base = frame->inspection->arch->register_of_dwarf(ops->atom - DW_OP_breg0);
	} else {
		return false;
	}
	if (slot->base != STACK_POINTER && slot->base != FRAME_POINTER)
		return false;
	*slot = slot_by_rule(prologue_of(frame), frame_rule_in_body(frame), *slot);
	return true;
}

/* A struct is stored in several steps, which the end of the prologue may fall between. */
static bool is_written(const struct prologue *prologue, struct slot slot)
{
	uint64_t written = 0; /* a bit for each byte, and the last for all the rest */

	for (size_t i = 0; i < prologue->store_count; i++) {
		const struct slot *store = &prologue->stores[i];
		int64_t start = store->offset - slot.offset, end = start + MAX(store->size, 1);
		uint64_t bytes = 0;

		if (store->base != slot.base)
			continue;
		for (int64_t at = MAX(start, 0); at < MIN(end, (int64_t)slot.size); at++)
			bytes |= store->size ? 1ULL << MIN(at, 63) : -1ULL;
		if (i < prologue->done_count)
			written |= bytes;
		else if (store->size && bytes & ~written)
			return false;
	}
	return written;
}

static bool frame_is_missing(const struct call_frame *frame)
{
	struct frame_rule body = frame_rule_in_body(frame);
	struct frame_rule here = frame_rule_at(frame->inspection->binary, frame->address);

	return frame->address == frame->entry ||
	       (here.base == STACK_POINTER &&
		(body.base != STACK_POINTER || here.offset < body.offset));
}

enum slot_state slot_state_of(struct call_frame *frame, Dwarf_Die *variable, uint64_t size)
{
	struct slot slot = { .size = MAX(size, 1) };

	if (!find_slot(frame, variable, &slot))
		return SLOT_IN_USE;
	if (slot.base == PROGRAM_COUNTER && slot.offset >= 0)
		return SLOT_OF_CALLER;
	if (frame_is_missing(frame))
		return SLOT_MISSING;
	if (prologue_of(frame)->unknown)
		return SLOT_IN_USE;
	return is_written(prologue_of(frame), slot) ? SLOT_WRITTEN : SLOT_UNWRITTEN;
}

bool slot_is_used(struct call_frame *frame, Dwarf_Die *variable, uint64_t size)
{
	struct binary *binary = frame->inspection->binary;
	struct code code = code_of_entry(binary, frame->function);
	struct slot own = { .size = size };
	bool is_used = !code.count || !find_slot(frame, variable, &own);

	for (size_t i = 0; i < code.count && !is_used; i++) {
		uint64_t address = code.instructions[i].address;
		struct effect effect = frame->inspection->arch->effect_at(binary, address);

		if (effect.base != STACK_POINTER && effect.base != FRAME_POINTER)
			continue;

		struct slot slot =
			slot_by_rule(&(struct prologue){ 0 }, frame_rule_at(binary, address),
				     (struct slot){ effect.base, effect.offset });
		/* A part of an index may be in the offset, as in words[n - 1]. */
		uint64_t slack = effect.is_indexed ? size / 2 : 0;

		is_used = slot.base == own.base && slot.offset - own.offset + slack < size + slack;
	}
	free(code.instructions);
	return is_used;
}
