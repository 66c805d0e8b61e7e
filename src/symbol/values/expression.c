/*
 * Runs a DWARF expression before there is a process: the stack holds terms in place of numbers. At
 * a branch it goes both ways, and joins the two results.
 */
#include <stdlib.h>
#include <string.h>

#include "symbol/values/call_frame.h"
#include "symbol/values/typed_term.h"

#define STACK_LIMIT 32
#define STEP_LIMIT 400
#define LOCATION_DEPTH_LIMIT 12
#define CALLER_LIMIT 12 /* each costs a few steps at every hit */

struct evaluation {
	struct call_frame frame;
	struct arena *arena;
	Dwarf_Attribute *attribute;
	const Dwarf_Op *ops; /* of one piece */
	size_t count;
	int steps_left;
	bool has_signed_steps;
};

struct stack {
	struct typed_term items[STACK_LIMIT];
	size_t size;
	bool broken;
};

/* Registers, frames and the arguments of calls are described by expressions in turn. */
static const struct term *evaluate_number(const struct call_frame *frame,
					  Dwarf_Attribute *attribute, const Dwarf_Op *ops,
					  size_t count);
static struct location evaluate_location(const struct call_frame *frame, Dwarf_Attribute *attribute,
					 const Dwarf_Op *ops, size_t count);
static const struct term *frame_register(const struct call_frame *frame, unsigned int number,
					 unsigned int lane);

/* The canonical frame address: the stack pointer before the call. */
static const struct term *frame_address(const struct call_frame *frame)
{
	struct inspection *inspection = frame->inspection;
	const struct term *address = NULL;
	Dwarf_Op *ops;
	size_t count;

	if (frame->address == frame->entry)
		return term_apply(&inspection->arena, ARITH_ADD,
				  frame_register(frame, STACK_POINTER, 0),
				  return_address_size(inspection->arch));

	Dwarf_Frame *rules = frame_row_at(inspection->binary, frame->address);

	if (rules && dwarf_frame_cfa(rules, &ops, &count) == 0)
		address = evaluate_number(frame, NULL, ops, count);
	free(rules);
	return address;
}

static const struct term *restored_register(const struct call_frame *callee, unsigned int number)
{
	struct arena *arena = &callee->inspection->arena;
	const struct arch *arch = callee->inspection->arch;
	const struct term *value = NULL;
	int column = number == PROGRAM_COUNTER ? arch->dwarf_return_address : 0;
	Dwarf_Op room[3], *ops;
	size_t count;

	if (number == STACK_POINTER)
		return frame_address(callee);
	if (!(arch->preserved_registers & REGISTER_BIT(number)))
		return NULL;
	while (number != PROGRAM_COUNTER && arch->register_of_dwarf(column) != number)
		column++;

	Dwarf_Frame *rules = frame_row_at(callee->inspection->binary, callee->address);

	if (rules && dwarf_frame_register(rules, column, room, &ops, &count) == 0) {
		if (count)
			value = location_read(arena, evaluate_location(callee, NULL, ops, count), 0,
					      64);
		else if (number != PROGRAM_COUNTER || arch->has_link_register)
			value = frame_register(callee, arch->register_of_dwarf(column), 0);
	}
	free(rules);
	if (number == PROGRAM_COUNTER && arch->signature_bits)
		return term_apply(arena, ARITH_AND, value, ~arch->signature_bits);
	return value;
}

static const struct term *frame_register(const struct call_frame *frame, unsigned int number,
					 unsigned int lane)
{
	if (frame->callee)
		return lane ? NULL : restored_register(frame->callee, number);
	return term_register(&frame->inspection->arena, number, lane);
}

static const struct term *frame_base(const struct call_frame *frame)
{
	unsigned int base = frame_base_register(frame);
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (base == NO_REGISTER)
		return frame_base_ops(frame, &attribute, &ops, &count)
			       ? evaluate_number(frame, &attribute, ops, count)
			       : NULL;

	/* LLVM names a register, and means what that holds in the function's body. */
	struct frame_rule body = frame_rule_in_body(frame);

	if (body.base == base)
		return term_apply(&frame->inspection->arena, ARITH_ADD, frame_address(frame),
				  -body.offset);
	if (body.end && frame_rule_at(frame->inspection->binary, frame->address).base != body.base)
		return NULL;
	return frame_register(frame, base, 0);
}

static const struct term *passed_by(const struct call_frame *frame, struct call_site *call,
				    struct wanted_argument wanted)
{
	struct call_frame caller =
		call_frame_at(frame->inspection, &call->function, call->return_address - 1);
	Dwarf_Attribute value;
	Dwarf_Op *ops;
	size_t count;

	caller.callee = frame;
	caller.depth = frame->depth;
	if (!call_argument(frame->inspection, call, wanted, &value) ||
	    dwarf_getlocation(&value, &ops, &count) != 0)
		return NULL;
	return evaluate_number(&caller, &value, ops, count);
}

/* What the caller passed: its return address says which description of a call holds. */
static const struct term *passed(const struct call_frame *frame, struct wanted_argument wanted)
{
	struct inspection *inspection = frame->inspection;
	struct arena *arena = &inspection->arena;

	/* The kernel's stack has no red zone, so a saved register may be gone in an epilogue. */
	if (!frame->function || inspection->in_kernel || (frame->callee && frame->callee->callee))
		return NULL;

	size_t count;
	struct call_site *calls = calls_of(inspection, frame->function, &count);
	struct call_frame caller = { inspection, .callee = frame };
	const struct term *return_address = frame_register(&caller, PROGRAM_COUNTER, 0);
	const struct term *result = NULL;
	size_t room = frame->callee ? CALLER_LIMIT / 4 : CALLER_LIMIT;

	for (size_t i = 0; i < count && room; i++) {
		const struct term *value = passed_by(frame, &calls[i], wanted);
		const struct term *after_call =
			term_leaf(arena, TERM_FILE_ADDRESS, calls[i].return_address);

		if (!value)
			continue;
		result = term_select(arena,
				     term_binary(arena, ARITH_EQUAL, return_address, after_call),
				     value, result);
		room--;
	}
	return result;
}

static const struct term *register_at_entry(const struct call_frame *frame, unsigned int number)
{
	if (frame->address == frame->entry && !frame->callee)
		return frame_register(frame, number, 0);
	return passed(frame, (struct wanted_argument){ number });
}

static void push(struct stack *stack, struct typed_term item)
{
	if (stack->size == STACK_LIMIT)
		stack->broken = true;
	else
		stack->items[stack->size++] = item;
}

static struct typed_term peek(struct stack *stack, uint64_t depth)
{
	if (depth < stack->size)
		return stack->items[stack->size - 1 - depth];
	stack->broken = true;
	return (struct typed_term){ .size = 8 };
}

static struct typed_term pop(struct stack *stack)
{
	struct typed_term top = peek(stack, 0);

	stack->size -= stack->size > 0;
	return top;
}

static struct typed_term generic(const struct evaluation *run, const struct term *term)
{
	return typed_term_cut(run->arena, (struct typed_term){ term, NUMBER_GENERIC,
							       run->frame.inspection->word_size });
}

/* With the type that the operation names. */
static struct typed_term typed(const struct evaluation *run, const Dwarf_Op *op,
			       const struct term *term)
{
	Dwarf_Die type;

	if (dwarf_getlocation_die(run->attribute, op, &type) != 0)
		return generic(run, NULL);
	return typed_term_of(run->arena, &type, term);
}

static unsigned int register_named(const struct evaluation *run, const Dwarf_Op *op)
{
	uint64_t number = op->number;

	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		number = op->atom - DW_OP_reg0;
	else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		number = op->atom - DW_OP_breg0;
	return run->frame.inspection->arch->register_of_dwarf(number);
}

static bool names_register(const Dwarf_Op *op)
{
	return (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31) || op->atom == DW_OP_regx;
}

static struct typed_term from_register(const struct evaluation *run, const struct term *term,
				       uint64_t address, const Dwarf_Op *op)
{
	struct typed_term value = generic(run, term);

	if (value.size == 8 && run->has_signed_steps) {
		uint64_t size = size_in_register(&run->frame, address, register_named(run, op));

		value.upper_half = size == 4   ? UPPER_HALF_UNDEFINED
				   : size == 8 ? UPPER_HALF_VALID
					       : UPPER_HALF_DOUBTFUL;
	}
	return value;
}

static struct typed_term entry_value(const struct evaluation *run, const Dwarf_Op *op)
{
	Dwarf_Attribute block;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_getlocation_attr(run->attribute, op, &block) != 0 ||
	    dwarf_getlocation(&block, &ops, &count) != 0 || count != 1)
		return generic(run, NULL);
	if (names_register(ops))
		return from_register(run, register_at_entry(&run->frame, register_named(run, ops)),
				     run->frame.entry, ops);
	if (ops->atom != DW_OP_regval_type && ops->atom != DW_OP_GNU_regval_type)
		return generic(run, NULL);
	return typed(run, ops, register_at_entry(&run->frame, register_named(run, ops)));
}

/* An entry of .debug_addr, or a typed constant's bytes. */
static const struct term *indirect_constant(const struct evaluation *run, const Dwarf_Op *op)
{
	Dwarf_Attribute found;
	Dwarf_Block block;
	uint64_t value = 0;

	if (dwarf_getlocation_attr(run->attribute, op, &found) != 0)
		return NULL;
	if (dwarf_formblock(&found, &block) == 0 && block.length <= sizeof(value))
		memcpy(&value, block.data, block.length);
	else if (dwarf_formaddr(&found, &value) != 0 && dwarf_formudata(&found, &value) != 0)
		return NULL;
	return term_constant(run->arena, value);
}

static const struct term *untyped_source(const struct evaluation *run, const Dwarf_Op *op)
{
	const struct call_frame *frame = &run->frame;
	const struct term *term;
	Dwarf_Die parameter;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return term_constant(run->arena, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return term_constant(run->arena, op->number);
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
		return indirect_constant(run, op);
	case DW_OP_addr:
		return data_address(frame->inspection, op->number);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		term = indirect_constant(run, op);
		return term ? data_address(frame->inspection, term->constant) : NULL;
	case DW_OP_breg0 ... DW_OP_breg31:
	case DW_OP_bregx:
		return term_apply(run->arena, ARITH_ADD,
				  frame_register(frame, register_named(run, op), 0),
				  op->atom == DW_OP_bregx ? op->number2 : op->number);
	case DW_OP_fbreg:
		return term_apply(run->arena, ARITH_ADD, frame_base(frame), op->number);
	case DW_OP_call_frame_cfa:
		return frame_address(frame);
	case DW_OP_GNU_parameter_ref:
		return dwarf_getlocation_die(run->attribute, op, &parameter) == 0
			       ? passed(frame, (struct wanted_argument){ NO_REGISTER, &parameter })
			       : NULL;
	default:
		return NULL;
	}
}

static bool shuffle(struct stack *stack, const Dwarf_Op *op)
{
	struct typed_term top, second, third;

	switch (op->atom) {
	case DW_OP_nop:
		return true;
	case DW_OP_drop:
		pop(stack);
		return true;
	case DW_OP_dup:
	case DW_OP_over:
	case DW_OP_pick:
		push(stack,
		     peek(stack, op->atom == DW_OP_pick ? op->number : op->atom == DW_OP_over));
		return true;
	case DW_OP_swap:
		top = pop(stack);
		second = pop(stack);
		push(stack, top);
		push(stack, second);
		return true;
	case DW_OP_rot:
		top = pop(stack);
		second = pop(stack);
		third = pop(stack);
		push(stack, top);
		push(stack, third);
		push(stack, second);
		return true;
	default:
		return false;
	}
}

/* LLVM names the lower half of a register by a mask, also where it holds a signed int. */
static bool masks_a_register(const struct evaluation *run, const Dwarf_Op *op)
{
	return op->atom == DW_OP_and && op - run->ops >= 2 && op[-1].number == UINT32_MAX &&
	       ((op[-2].atom >= DW_OP_breg0 && op[-2].atom <= DW_OP_breg31) ||
		op[-2].atom == DW_OP_entry_value || op[-2].atom == DW_OP_GNU_entry_value) &&
	       frame_base_register(&run->frame) != NO_REGISTER;
}

/* Takes the operation's operands from the stack, and returns its result. */
static struct typed_term compute(const struct evaluation *run, struct stack *stack,
				 const Dwarf_Op *op)
{
	struct inspection *inspection = run->frame.inspection;
	struct arena *arena = run->arena;
	struct typed_term top;

	switch (op->atom) {
	case DW_OP_deref:
		return generic(run, term_load(arena, pop(stack).term, inspection->word_size));
	case DW_OP_deref_size:
		top = generic(run, term_load(arena, pop(stack).term, op->number));
		top.upper_half = op->number == 4 ? UPPER_HALF_UNDEFINED : UPPER_HALF_VALID;
		return top;
	case DW_OP_breg0 ... DW_OP_breg31:
		return from_register(run, untyped_source(run, op), run->frame.address, op);
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		return typed(run, op, term_load(arena, pop(stack).term, op->number));
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		return typed(run, op, frame_register(&run->frame, register_named(run, op), 0));
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
		return typed(run, op, indirect_constant(run, op));
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		return typed_term_convert(arena, pop(stack),
					  op->number ? typed(run, op, NULL) : generic(run, NULL));
	case DW_OP_reinterpret:
	case DW_OP_GNU_reinterpret:
		return op->number ? typed(run, op, pop(stack).term) : generic(run, pop(stack).term);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return entry_value(run, op);
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		return generic(run, thread_local_address(inspection, pop(stack).term));
	case DW_OP_plus_uconst:
		top = pop(stack);
		top.term = term_apply(arena, ARITH_ADD, top.term, op->number);
		return typed_term_cut(arena, top);
	case DW_OP_abs:
	case DW_OP_neg:
	case DW_OP_not:
		return typed_term_unary(arena, op->atom, pop(stack));
	default:
		break;
	}
	if (arithmetic_of_dwarf(op->atom)) {
		top = pop(stack);
		top = typed_term_binary(arena, op->atom, pop(stack), top);
		if (masks_a_register(run, op))
			top.upper_half = UPPER_HALF_UNDEFINED;
		return top;
	}
	top = generic(run, untyped_source(run, op));
	/* What an unknown operation takes from the stack is unknown too. */
	stack->broken |= !top.term;
	return top;
}

static size_t jump_target(const struct evaluation *run, const Dwarf_Op *jump)
{
	uint64_t target = jump->offset + 3 + (int16_t)jump->number;
	size_t index = 0;

	while (index < run->count && run->ops[index].offset < target)
		index++;
	return index;
}

/* Returns what is on top of the stack at the end. */
static const struct term *run_from(struct evaluation *run, size_t next, struct stack stack)
{
	while (next < run->count && !stack.broken) {
		const Dwarf_Op *op = &run->ops[next++];

		if (--run->steps_left < 0)
			return NULL;
		if (op->atom == DW_OP_skip) {
			next = jump_target(run, op);
		} else if (op->atom == DW_OP_bra) {
			const struct term *condition = pop(&stack).term;
			const struct term *taken = run_from(run, jump_target(run, op), stack);

			return term_select(run->arena, condition, taken,
					   run_from(run, next, stack));
		} else if (!shuffle(&stack, op)) {
			push(&stack, compute(run, &stack, op));
		}
	}
	return stack.broken ? NULL : pop(&stack).term;
}

static const struct term *run_all(struct evaluation run)
{
	run.steps_left = STEP_LIMIT;
	for (const Dwarf_Op *op = run.ops; op < run.ops + run.count; op++)
		run.has_signed_steps |=
			op->atom == DW_OP_div || op->atom == DW_OP_shra || op->atom == DW_OP_abs;

	const struct term *result = run_from(&run, 0, (struct stack){ 0 });

	return run.steps_left < 0 ? NULL : result;
}

static struct location implicit_location(const struct evaluation *run)
{
	const Dwarf_Op *op = run->ops;
	struct location none = { 0 }, pointee;
	Dwarf_Block block;
	Dwarf_Die target;

	if (op->atom == DW_OP_implicit_value)
		return dwarf_getlocation_implicit_value(run->attribute, op, &block) == 0
			       ? location_of_bytes(run->arena, block.data, block.length)
			       : none;
	if (dwarf_getlocation_die(run->attribute, op, &target) != 0)
		return none;
	pointee = location_of_entry(&run->frame, &target);
	pointee = location_moved(run->arena, pointee, term_constant(run->arena, op->number2));
	return location_pointing_to(run->arena, pointee);
}

static struct location locate_piece(struct evaluation run)
{
	if (!run.count)
		return (struct location){ 0 };

	const Dwarf_Op *last = &run.ops[run.count - 1];

	if (run.count == 1 && names_register(last)) {
		unsigned int number = register_named(&run, last);

		return location_of_halves(run.arena, frame_register(&run.frame, number, 0),
					  frame_register(&run.frame, number, 1));
	}
	if (run.count == 1 &&
	    (last->atom == DW_OP_implicit_value || last->atom == DW_OP_implicit_pointer ||
	     last->atom == DW_OP_GNU_implicit_pointer))
		return implicit_location(&run);
	if (last->atom != DW_OP_stack_value)
		return location_in_memory(run.arena, run_all(run));
	run.count--;
	return location_of_value(run.arena, run_all(run));
}

static struct evaluation begin(const struct call_frame *frame, Dwarf_Attribute *attribute,
			       const Dwarf_Op *ops, size_t count)
{
	struct evaluation run = { *frame, &frame->inspection->arena, attribute, ops, count };

	if (++run.frame.depth > LOCATION_DEPTH_LIMIT)
		run.count = 0;
	return run;
}

static const struct term *evaluate_number(const struct call_frame *frame,
					  Dwarf_Attribute *attribute, const Dwarf_Op *ops,
					  size_t count)
{
	return run_all(begin(frame, attribute, ops, count));
}

static struct location evaluate_location(const struct call_frame *frame, Dwarf_Attribute *attribute,
					 const Dwarf_Op *ops, size_t count)
{
	struct evaluation piece = begin(frame, attribute, ops, count);
	struct location whole = { 0 };
	uint64_t start = 0;

	count = piece.count;
	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (op->atom != DW_OP_piece && op->atom != DW_OP_bit_piece)
			continue;

		bool in_bits = op->atom == DW_OP_bit_piece;
		uint64_t bits = (uint64_t)(uint32_t)op->number * (in_bits ? 1 : 8);

		piece.count = op - piece.ops;
		location_add(piece.arena, &whole, start, locate_piece(piece),
			     in_bits ? op->number2 : 0, bits);
		start += bits;
		piece.ops = op + 1;
	}
	return piece.ops == ops ? locate_piece(piece) : whole;
}

struct location location_of_entry(const struct call_frame *frame, Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;

	if (location_attribute(entry, DW_AT_location, &attribute)) {
		struct operations choice = location_operations(frame, entry, &attribute);

		return evaluate_location(frame, &attribute, choice.ops, choice.count);
	}
	if (dwarf_attr_integrate(entry, DW_AT_const_value, &attribute))
		return constant_location(frame->inspection, entry, &attribute);

	/* A static variable has one place for all copies of its function. */
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_attr_integrate(entry, DW_AT_location, &attribute) &&
	    dwarf_getlocation(&attribute, &ops, &count) == 0 && count &&
	    (ops->atom == DW_OP_addr || ops->atom == DW_OP_addrx ||
	     ops[count - 1].atom == DW_OP_form_tls_address ||
	     ops[count - 1].atom == DW_OP_GNU_push_tls_address))
		return evaluate_location(frame, &attribute, ops, count);
	return (struct location){ 0 };
}
