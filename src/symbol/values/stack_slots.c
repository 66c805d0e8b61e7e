#include "symbol/values/stack_slots.h"

#include <Zydis/Zydis.h>
#include <stdlib.h>
#include <sys/param.h>

#include "symbol/code/arm64_code.h"

#define SCAN_LIMIT 16384
#define LOOK_AHEAD 256

/* Counted from the frame address where that is possible: then `base` is MACHINE_RIP. */
struct slot {
	enum machine_register base;
	int64_t offset;
	uint64_t size; /* 0 for an address that is taken */
};

/* A bit for each enum machine_register. An arena aligns to 8 bytes. */
typedef unsigned __int128 register_set __attribute__((aligned(8)));

/* What the code does from the function's start to the frame's address. */
struct prologue {
	struct slot *stores;
	size_t store_count;
	size_t done_count; /* the rest come just after the address, before any jump or call */

	register_set changed;

	/* From sp up to x29. arm64 code reaches one slot by either. */
	int64_t gap;
	bool knows_gap;

	bool calls;
	bool unknown;
};

static enum machine_register register_of(ZydisRegister name)
{
	static const enum machine_register first[] = { MACHINE_RAX, MACHINE_RCX, MACHINE_RDX,
						       MACHINE_RBX, MACHINE_RSP, MACHINE_RBP,
						       MACHINE_RSI, MACHINE_RDI };

	name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
	if (name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_RDI)
		return first[name - ZYDIS_REGISTER_RAX];
	if (name >= ZYDIS_REGISTER_R8 && name <= ZYDIS_REGISTER_R15)
		return MACHINE_R8 + name - ZYDIS_REGISTER_R8;
	if (name >= ZYDIS_REGISTER_ZMM0 && name <= ZYDIS_REGISTER_ZMM15)
		return MACHINE_XMM0 + name - ZYDIS_REGISTER_ZMM0;
	return MACHINE_UNKNOWN;
}

static struct slot slot_by_rule(const struct prologue *prologue, struct frame_rule rule,
				struct slot slot)
{
	if (prologue->knows_gap && slot.base != rule.base &&
	    (rule.base == MACHINE_RSP || rule.base == MACHINE_RBP)) {
		slot.offset += slot.base == MACHINE_RBP ? prologue->gap : -prologue->gap;
		slot.base = rule.base;
	}
	if (slot.base == rule.base)
		return (struct slot){ MACHINE_RIP, slot.offset - rule.offset, slot.size };
	return slot;
}

static void note_operand(struct call_frame *frame, uint64_t address,
			 const ZydisDecodedOperand *operand)
{
	struct prologue *prologue = frame->prologue;
	bool written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && written)
		prologue->changed |= 1ULL << register_of(operand->reg.value);
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT ||
	    !(written || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN))
		return;

	struct slot slot = { register_of(operand->mem.base), operand->mem.disp.value,
			     written ? operand->size / 8 : 0 };

	if (slot.base == MACHINE_RSP || slot.base == MACHINE_RBP)
		ARENA_APPEND(&frame->inspection->arena, prologue->stores, prologue->store_count,
			     slot_by_rule(frame->prologue,
					  frame_rule_at(frame->inspection, address), slot));
}

static void note_instruction(struct call_frame *frame, uint64_t address,
			     const ZydisDecodedInstruction *instruction,
			     const ZydisDecodedOperand *operands)
{
	frame->prologue->calls |= instruction->mnemonic == ZYDIS_MNEMONIC_CALL;
	for (size_t i = 0; i < instruction->operand_count; i++)
		note_operand(frame, address, &operands[i]);

	/* Copying the stack pointer takes the address of the lowest slot. */
	if (instruction->mnemonic == ZYDIS_MNEMONIC_MOV &&
	    operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    register_of(operands[1].reg.value) == MACHINE_RSP)
		ARENA_APPEND(&frame->inspection->arena, frame->prologue->stores,
			     frame->prologue->store_count,
			     slot_by_rule(frame->prologue,
					  frame_rule_at(frame->inspection, address),
					  (struct slot){ MACHINE_RSP }));
}

static bool leaves_the_block(const ZydisDecodedInstruction *instruction)
{
	return instruction->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
}

static void note_gap(struct prologue *prologue, const struct arm64_effect *effect)
{
	bool adds_to_sp = effect->kind == ARM64_ADD && effect->base == ARM64_SP;

	if (adds_to_sp && effect->target == ARM64_FP) {
		prologue->gap = effect->offset;
		prologue->knows_gap = true;
	} else if (adds_to_sp && effect->target == ARM64_SP && effect->offset < 0) {
		prologue->gap -= effect->offset;
	} else if (effect->changed & (1U << ARM64_SP | 1U << ARM64_FP)) {
		prologue->knows_gap = false;
	}
}

static void note_arm64_effect(struct call_frame *frame, uint64_t address,
			      struct arm64_effect effect)
{
	struct prologue *prologue = frame->prologue;
	struct slot slot = { machine_register_of(frame->inspection, effect.base), effect.offset,
			     effect.size };

	for (unsigned int i = 0; i <= ARM64_SP; i++)
		prologue->changed |= (register_set)(effect.changed >> i & 1)
				     << machine_register_of(frame->inspection, i);
	prologue->changed |= (register_set)effect.changed_vectors << MACHINE_V0;
	if ((slot.base == MACHINE_RSP || slot.base == MACHINE_RBP) &&
	    (effect.kind == ARM64_STORE || (effect.kind == ARM64_ADD && effect.target < ARM64_FP)))
		ARENA_APPEND(
			&frame->inspection->arena, prologue->stores, prologue->store_count,
			slot_by_rule(prologue, frame_rule_at(frame->inspection, address), slot));
	if (address < frame->address)
		note_gap(prologue, &effect);
}

static uint64_t scan_arm64(struct call_frame *frame, uint64_t address, uint64_t end, bool one_block)
{
	for (; address < end; address += ARM64_INSTRUCTION_SIZE) {
		uint32_t word = arm64_word_at(frame->inspection->binary, address);
		enum control control = arm64_summarise(word, address).control;

		if (!word || (one_block && control > CONTROL_PADDING))
			break;
		frame->prologue->calls |= control == CONTROL_CALL;
		note_arm64_effect(frame, address, arm64_effect_of(word, address));
	}
	return address;
}

/* Returns the address at which it has stopped. */
static uint64_t scan(struct call_frame *frame, uint64_t address, uint64_t end, bool one_block)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	bool wide = frame->inspection->word_size == 8;
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;
	const uint8_t *code;
	size_t size;

	if (frame->inspection->is_arm64)
		return scan_arm64(frame, address, end, one_block);
	ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	while (address < end && (code = binary_bytes(frame->inspection->binary, address, &size)) &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &instruction, operands)) &&
	       !(one_block && leaves_the_block(&instruction))) {
		note_instruction(frame, address, &instruction, operands);
		address += instruction.length;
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
	if (term->op == TERM_REGISTER || term->op == TERM_VECTOR)
		return !(prologue->changed >>
				 (term->constant + (term->op == TERM_VECTOR ? MACHINE_XMM0 : 0)) &
			 1);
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

	if (!frame->function || !dwarf_attr(variable, DW_AT_location, &attribute) ||
	    dwarf_getlocation(&attribute, &ops, &count) != 0 || !count ||
	    (ops[count - 1].atom == DW_OP_stack_value && (count < 2 || ops[1].atom != DW_OP_deref)))
		return false;
	if (count > 1)
		slot->size = 1;
	slot->offset = ops->number;
	if (ops->atom == DW_OP_fbreg) {
		slot->base = frame_base_register(frame);
		if (slot->base == MACHINE_UNKNOWN) {
			slot->base = MACHINE_RIP;
			return true;
		}
	} else if (ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31) {
		slot->base = machine_register_of(frame->inspection, ops->atom - DW_OP_breg0);
	} else {
		return false;
	}
	if (slot->base != MACHINE_RSP && slot->base != MACHINE_RBP)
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
	struct frame_rule here = frame_rule_at(frame->inspection, frame->address);

	return frame->address == frame->entry ||
	       (here.base == MACHINE_RSP &&
		(body.base != MACHINE_RSP || here.offset < body.offset));
}

enum slot_state slot_state_of(struct call_frame *frame, Dwarf_Die *variable, uint64_t size)
{
	struct slot slot = { .size = MAX(size, 1) };

	/* What is above the frame address has been filled by the caller. */
	if (!find_slot(frame, variable, &slot) || (slot.base == MACHINE_RIP && slot.offset >= 0))
		return SLOT_IN_USE;
	if (frame_is_missing(frame))
		return SLOT_MISSING;
	if (prologue_of(frame)->unknown)
		return SLOT_IN_USE;
	return is_written(prologue_of(frame), slot) ? SLOT_WRITTEN : SLOT_UNWRITTEN;
}
