#include "symbol/values/call_frame.h"

#include <stdlib.h>

#include "base/memory.h"
#include "symbol/code/arm64_code.h"
#include "symbol/unwind/frame_tables.h"

/* In a prologue, the rule changes after each instruction, and none of those is longer. */
#define LONGEST_PROLOGUE_STEP 7
#define STACK_PROBE_SIZE 4096
#define DWARF_V0 64

struct call_frame call_frame_at(struct inspection *inspection, Dwarf_Die *function,
				uint64_t address)
{
	struct call_frame frame = { inspection, address, function, .view = -1 };

	if (function)
		entry_start(function, &frame.entry);
	return frame;
}

static enum machine_register arm64_register_of(uint64_t number)
{
	if (number == ARM64_FP || number == ARM64_SP)
		return number == ARM64_FP ? MACHINE_RBP : MACHINE_RSP;
	if (number <= ARM64_LR)
		return MACHINE_X0 + number;
	return number - DWARF_V0 < 32 ? MACHINE_V0 + number - DWARF_V0 : MACHINE_UNKNOWN;
}

enum machine_register machine_register_of(const struct inspection *inspection, uint64_t number)
{
	static const enum machine_register narrow[] = { MACHINE_RAX, MACHINE_RCX, MACHINE_RDX,
							MACHINE_RBX, MACHINE_RSP, MACHINE_RBP,
							MACHINE_RSI, MACHINE_RDI, MACHINE_RIP };

	if (inspection->is_arm64)
		return arm64_register_of(number);
	if (inspection->word_size == 8)
		return number <= MACHINE_ST7 ? number : MACHINE_UNKNOWN;
	if (number < ARRAY_SIZE(narrow))
		return narrow[number];
	/*
	 * i386's x87 registers are left out: they hold floats in a wider format than their type's.
	 */
	return number >= 21 && number <= 28 ? MACHINE_XMM0 + number - 21 : MACHINE_UNKNOWN;
}

/* The caller frees it. */
static Dwarf_Frame *rules_at(struct inspection *inspection, uint64_t address)
{
	Dwarf_Frame *rules;

	if (!inspection->exception_frames)
		inspection->exception_frames = exception_frames_of(inspection->binary);
	if (dwarf_cfi_addrframe(inspection->exception_frames, address, &rules) == 0 ||
	    dwarf_cfi_addrframe(debug_frames_of(inspection->binary), address, &rules) == 0)
		return rules;
	return NULL;
}

static bool is_preserved(enum machine_register number)
{
	return number == MACHINE_RBX || number == MACHINE_RBP ||
	       (number >= MACHINE_R12 && number <= MACHINE_RIP) ||
	       (number >= MACHINE_X19 && number <= MACHINE_X28);
}

/* Where the unwinding tables describe a preserved register. */
static int column_of(const struct inspection *inspection, enum machine_register number)
{
	if (!inspection->is_arm64)
		return number;
	if (number == MACHINE_RIP || number == MACHINE_RBP)
		return number == MACHINE_RIP ? ARM64_LR : ARM64_FP;
	return (int)number - MACHINE_X0;
}

static const struct term *restored_register(const struct call_frame *callee,
					    enum machine_register number)
{
	struct arena *arena = &callee->inspection->arena;
	const struct term *value = NULL;
	Dwarf_Op room[3], *ops;
	size_t count;

	if (number == MACHINE_RSP)
		return frame_address(callee);
	if (!is_preserved(number) || callee->inspection->word_size != 8)
		return NULL;

	Dwarf_Frame *rules = rules_at(callee->inspection, callee->address);

	if (rules && dwarf_frame_register(rules, column_of(callee->inspection, number), room, &ops,
					  &count) == 0) {
		if (count)
			value = location_read(arena, evaluate_location(callee, NULL, ops, count), 0,
					      64);
		else if (number != MACHINE_RIP)
			value = frame_register(callee, number, 0);
		else if (callee->inspection->is_arm64)
			value = frame_register(callee, MACHINE_X30, 0);
	}
	free(rules);
	if (number == MACHINE_RIP && callee->inspection->is_arm64)
		return term_apply(arena, TERM_AND, value, ARM64_ADDRESS_MASK);
	return value;
}

const struct term *frame_register(const struct call_frame *frame, enum machine_register number,
				  unsigned int lane)
{
	if (frame->callee)
		return lane ? NULL : restored_register(frame->callee, number);
	return term_register(&frame->inspection->arena, number, lane);
}

const struct term *frame_address(const struct call_frame *frame)
{
	struct inspection *inspection = frame->inspection;
	const struct term *address = NULL;
	Dwarf_Op *ops;
	size_t count;

	if (frame->address == frame->entry)
		return term_apply(&inspection->arena, TERM_ADD,
				  frame_register(frame, MACHINE_RSP, 0),
				  inspection->is_arm64 ? 0 : inspection->word_size);

	Dwarf_Frame *rules = rules_at(inspection, frame->address);

	if (rules && dwarf_frame_cfa(rules, &ops, &count) == 0)
		address = evaluate_number(frame, NULL, ops, count);
	free(rules);
	return address;
}

struct frame_rule frame_rule_at(struct inspection *inspection, uint64_t address)
{
	struct frame_rule rule = { MACHINE_UNKNOWN };
	Dwarf_Frame *rules = rules_at(inspection, address);
	Dwarf_Op *ops;
	size_t count;

	if (!rules)
		return rule;
	dwarf_frame_info(rules, NULL, &rule.end, NULL);
	if (dwarf_frame_cfa(rules, &ops, &count) == 0 && count == 1 && ops->atom == DW_OP_bregx) {
		rule.base = machine_register_of(inspection, ops->number);
		rule.offset = ops->number2;
	}
	free(rules);
	return rule;
}

struct frame_rule frame_rule_in_body(const struct call_frame *frame)
{
	struct frame_rule body = { MACHINE_UNKNOWN };
	bool settled = false;

	for (uint64_t at = frame->entry; dwarf_haspc(frame->function, at) > 0;) {
		struct frame_rule rule = frame_rule_at(frame->inspection, at);

		if (rule.end <= at)
			break;
		if (rule.base != MACHINE_RSP)
			return rule;
		if (settled && rule.offset < body.offset + STACK_PROBE_SIZE)
			break;
		if (rule.offset > body.offset)
			body = rule;
		/* Only x86 code pushes arguments, which are no part of the frame. */
		settled = !frame->inspection->is_arm64 &&
			  rule.offset > frame->inspection->word_size &&
			  rule.end - at > LONGEST_PROLOGUE_STEP;
		at = rule.end;
	}
	return body;
}

static bool frame_base_ops(const struct call_frame *frame, Dwarf_Attribute *attribute,
			   Dwarf_Op **ops, size_t *count)
{
	return frame->function && dwarf_attr(frame->function, DW_AT_frame_base, attribute) &&
	       dwarf_getlocation_addr(attribute, frame->address, ops, count, 1) == 1;
}

enum machine_register frame_base_register(const struct call_frame *frame)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (!frame_base_ops(frame, &attribute, &ops, &count) || count != 1 ||
	    ops->atom < DW_OP_reg0 || ops->atom > DW_OP_reg31)
		return MACHINE_UNKNOWN;
	return machine_register_of(frame->inspection, ops->atom - DW_OP_reg0);
}

const struct term *frame_base(const struct call_frame *frame)
{
	enum machine_register base = frame_base_register(frame);
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (base == MACHINE_UNKNOWN)
		return frame_base_ops(frame, &attribute, &ops, &count)
			       ? evaluate_number(frame, &attribute, ops, count)
			       : NULL;

	/* LLVM names a register, and means what that holds in the function's body. */
	struct frame_rule body = frame_rule_in_body(frame);

	if (body.base == base)
		return term_apply(&frame->inspection->arena, TERM_ADD, frame_address(frame),
				  -body.offset);
	if (body.end && frame_rule_at(frame->inspection, frame->address).base != body.base)
		return NULL;
	return frame_register(frame, base, 0);
}
