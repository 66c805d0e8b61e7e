#include "symbol/unwind/unwind.h"

#include <dwarf.h>
#include <string.h>

#include "symbol/values/term.h"

#define OPERAND_LIMIT 16

bool unwinder_read(struct unwinder *unwinder, uint64_t address, uint64_t *word)
{
	size_t index = unwinder->latest_chunk;

	for (size_t tries = unwinder->chunk_count; tries; tries--) {
		const struct stack_chunk *chunk = &unwinder->chunks[index];
		uint64_t offset = address - chunk->address;

		if (offset < chunk->size && chunk->size - offset >= unwinder->arch->word_size) {
			uint32_t half;

			if (unwinder->arch->word_size == sizeof(*word)) {
				memcpy(word, chunk->bytes + offset, sizeof(*word));
			} else {
				memcpy(&half, chunk->bytes + offset, sizeof(half));
				*word = half;
			}
			unwinder->latest_chunk = index;
			return true;
		}
		index = index + 1 == unwinder->chunk_count ? 0 : index + 1;
	}
	return false;
}

/* Most saved registers are never needed, so they are read only here. */
static bool read_register(struct unwinder *unwinder, unsigned int number, uint64_t *value)
{
	*value = unwinder->registers[number];
	if (!(unwinder->saved >> number & 1) || unwinder_read(unwinder, *value, value))
		return true;
	unwinder->needed_lost_register = !*value;
	return false;
}

bool unwinder_frame_pointer(struct unwinder *unwinder, uint64_t *value)
{
	return read_register(unwinder, unwinder->arch->dwarf_frame_pointer, value);
}

/* What compilers, linkers and hand-written assembly put in unwind tables; not all of DWARF. */
static enum unwind_result evaluate(struct unwinder *unwinder, const struct register_rule *rule,
				   uint64_t frame_address, uint64_t *result)
{
	uint64_t operands[OPERAND_LIMIT + 1] = { 0 }, *top = operands;

	for (int i = 0; i < rule->operation_count; i++) {
		const Dwarf_Op *operation = &rule->operations[i];
		uint8_t atom = operation->atom;

		if (top == operands + OPERAND_LIMIT)
			return UNWIND_FAILED;
		if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
			if (!read_register(unwinder, atom - DW_OP_breg0, ++top))
				return UNWIND_NO_MEMORY;
			*top += operation->number;
		} else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
			*++top = atom - DW_OP_lit0;
		} else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
			*++top = operation->number;
		} else if (atom == DW_OP_call_frame_cfa) {
			*++top = frame_address;
		} else if (atom == DW_OP_plus_uconst) {
			*top += operation->number;
		} else if (atom == DW_OP_deref) {
			if (!unwinder_read(unwinder, *top, top))
				return UNWIND_NO_MEMORY;
		} else if (top > operands && atom == DW_OP_drop) {
			top--;
		} else if (top > operands && arithmetic_of_dwarf(atom)) {
			bool swapped = atom == DW_OP_gt || atom == DW_OP_le;

			top--;
			*top = arithmetic(arithmetic_of_dwarf(atom), top[swapped], top[!swapped]);
		} else {
			return UNWIND_FAILED;
		}
	}
	*result = *top;
	return UNWIND_STEPPED;
}

static inline enum unwind_result apply(struct unwinder *unwinder, const struct register_rule *rule,
				       uint64_t frame_address, uint64_t *result)
{
	if (rule->kind == SAVED_AT_OFFSET) {
		*result = frame_address + rule->offset;
		return UNWIND_STEPPED;
	}
	if (rule->kind != VALUE_OF_REGISTER)
		return evaluate(unwinder, rule, frame_address, result);
	if (!read_register(unwinder, rule->source, result))
		return UNWIND_NO_MEMORY;
	*result += rule->offset;
	return UNWIND_STEPPED;
}

/* The rule says how far below the frame's end its record is. */
static enum unwind_result find_frame_end(struct unwinder *unwinder, const struct unwind_rule *rule,
					 uint64_t *end)
{
	for (int i = 0; i < rule->register_count; i++) {
		if (rule->registers[i].target != unwinder->arch->dwarf_frame_pointer ||
		    rule->registers[i].kind != SAVED_AT_OFFSET)
			continue;
		if (!read_register(unwinder, unwinder->arch->dwarf_frame_pointer, end))
			return UNWIND_NO_MEMORY;
		*end -= rule->registers[i].offset;
		return UNWIND_STEPPED;
	}
	return UNWIND_FAILED;
}

static enum unwind_result arrive(struct unwinder *unwinder, bool interrupted, bool stack_is_lost)
{
	if (unwinder->arch->has_link_register) {
		unwinder->ip &= ~unwinder->arch->signature_bits;
		unwinder->link_is_live = interrupted;
		unwinder->stack_is_lost = stack_is_lost;
	}
	return UNWIND_STEPPED;
}

enum unwind_result unwind_by_rule(struct unwinder *unwinder, const struct unwind_rule *rule)
{
	uint64_t *stack_pointer = unwinder_stack_pointer(unwinder);
	uint64_t frame_address, results[UNWIND_REGISTER_COUNT], lost = 0;

	if (rule->outermost)
		return UNWIND_OUTERMOST;
	if (rule->switches_stack)
		return UNWIND_OTHER_STACK;
	if ((rule->returns_by_link && !unwinder->link_is_live) ||
	    (rule->signal_frame && unwinder->stack_is_lost))
		return UNWIND_FAILED;
	if (!unwinder->arch->has_link_register) {
		unwinder->registers[rule->return_register] = unwinder->ip;
		unwinder->saved &= ~(1ULL << rule->return_register);
	}

	enum unwind_result result =
		unwinder->stack_is_lost &&
				rule->frame_address.source != unwinder->arch->dwarf_frame_pointer
			? find_frame_end(unwinder, rule, &frame_address)
			: apply(unwinder, &rule->frame_address, 0, &frame_address);

	if (result != UNWIND_STEPPED)
		return result;
	for (int i = 0; i < rule->register_count; i++) {
		result = apply(unwinder, &rule->registers[i], frame_address, &results[i]);
		if (result == UNWIND_STEPPED)
			continue;
		if (!rule->is_from_flow || rule->registers[i].target == rule->return_register)
			return result;
		/* Code with a convention of its own, as V8's, may fill any register from the heap.
		 */
		results[i] = 0;
		lost |= 1ULL << i;
		unwinder->needed_lost_register = false;
	}
	*stack_pointer = frame_address;
	for (int i = 0; i < rule->register_count; i++) {
		const struct register_rule *each = &rule->registers[i];
		uint64_t is_saved = each->kind <= SAVED_AT_EXPRESSION || lost >> i & 1;

		unwinder->registers[each->target] = results[i];
		unwinder->saved =
			(unwinder->saved & ~(1ULL << each->target)) | is_saved << each->target;
	}

	unsigned int stack_register = stack_pointer - unwinder->registers;

	if (!read_register(unwinder, rule->return_register, &unwinder->ip) ||
	    !read_register(unwinder, stack_register, stack_pointer))
		return UNWIND_NO_MEMORY;
	unwinder->saved &= ~(1ULL << stack_register);
	return arrive(unwinder, rule->signal_frame, false);
}

enum unwind_result unwind_by_frame_pointer(struct unwinder *unwinder)
{
	unsigned int number = unwinder->arch->dwarf_frame_pointer;
	uint64_t *stack_pointer = unwinder_stack_pointer(unwinder);
	uint64_t frame;

	if (!read_register(unwinder, number, &frame))
		return UNWIND_NO_MEMORY;
	if (!frame)
		return UNWIND_OUTERMOST;
	if (frame < *stack_pointer || frame % unwinder->arch->word_size)
		return UNWIND_FAILED;
	if (!unwinder_read(unwinder, frame + unwinder->arch->word_size, &unwinder->ip))
		return UNWIND_NO_MEMORY;
	unwinder->registers[number] = frame;
	unwinder->saved |= 1ULL << number;
	*stack_pointer = frame + 2ULL * unwinder->arch->word_size;
	return arrive(unwinder, false, true);
}

enum unwind_result unwind_leaf(struct unwinder *unwinder)
{
	uint64_t *stack_pointer = unwinder_stack_pointer(unwinder);

	if (unwinder->arch->has_link_register)
		return read_register(unwinder, unwinder->arch->dwarf_return_address, &unwinder->ip)
			       ? arrive(unwinder, false, false)
			       : UNWIND_NO_MEMORY;
	if (!unwinder_read(unwinder, *stack_pointer, &unwinder->ip))
		return UNWIND_NO_MEMORY;
	*stack_pointer += unwinder->arch->word_size;
	return UNWIND_STEPPED;
}

bool unwinder_has_saved_link(struct unwinder *unwinder)
{
	uint64_t frame, link, saved;

	return read_register(unwinder, unwinder->arch->dwarf_frame_pointer, &frame) &&
	       read_register(unwinder, unwinder->arch->dwarf_return_address, &link) &&
	       unwinder_read(unwinder, frame + sizeof(saved), &saved) && saved == link;
}

static const struct register_rule *rule_for(const struct unwind_rule *rule, unsigned int number)
{
	for (int i = 0; i < rule->register_count; i++) {
		if (rule->registers[i].target == number)
			return &rule->registers[i];
	}
	return NULL;
}

bool rule_saves_frame_record(const struct arch *arch, const struct unwind_rule *rule)
{
	const struct register_rule *pointer = rule_for(rule, arch->dwarf_frame_pointer);
	const struct register_rule *address = rule_for(rule, rule->return_register);

	return pointer && address && !rule->signal_frame && pointer->kind == SAVED_AT_OFFSET &&
	       address->kind == SAVED_AT_OFFSET &&
	       pointer->offset + arch->word_size == address->offset;
}

/* A function that realigns its stack has the record at the frame pointer, but counts from above. */
bool rule_shows_frame_record(const struct arch *arch, const struct unwind_rule *rule)
{
	const struct register_rule *pointer = rule_for(rule, arch->dwarf_frame_pointer);

	for (int i = 0; pointer && i < pointer->operation_count; i++) {
		if (pointer->operations[i].atom == DW_OP_breg0 + arch->dwarf_frame_pointer)
			return !pointer->operations[i].number;
	}
	return rule_saves_frame_record(arch, rule) &&
	       (arch->has_link_register || rule->frame_address.source == arch->dwarf_frame_pointer);
}
