#include "symbol/unwind/path.h"

#define CALL_ALIGNMENT 16

/* No frame is this large, and sums of such numbers cannot overflow. */
#define OFFSET_LIMIT (1 << 30)

static const struct path_term unknown = { PATH_UNKNOWN };

static struct path_term sum_of(uint8_t base, int64_t offset)
{
	return (struct path_term){ PATH_SUM, base, .offset = offset };
}

static bool is_small(int64_t number)
{
	return number > -OFFSET_LIMIT && number < OFFSET_LIMIT;
}

static struct path_term plus(struct path_term term, int64_t number)
{
	if (!is_small(number) || term.kind == PATH_UNKNOWN || term.kind == PATH_DEAD_LINK)
		return unknown;
	if (term.kind == PATH_LOADED)
		term.addend += (int32_t)number;
	else
		term.offset += number;
	return is_small(term.offset) && is_small(term.addend) ? term : unknown;
}

static bool are_equal(struct path_term a, struct path_term b)
{
	return a.kind != PATH_UNKNOWN && a.kind == b.kind && a.base == b.base &&
	       a.offset == b.offset && a.addend == b.addend;
}

static bool is_first_value(struct path_term term)
{
	return term.kind == PATH_SUM && term.base < TEMPORARY_REGISTER && !term.offset;
}

static bool share_base(struct path_term a, struct path_term b)
{
	return a.kind == PATH_SUM && b.kind == PATH_SUM && a.base == b.base;
}

static struct path_term top_of(const struct path *path)
{
	return path->registers[path->arch->dwarf_stack_pointer];
}

static struct path_term frame_pointer_of(const struct path *path)
{
	return path->registers[path->arch->dwarf_frame_pointer];
}

/* Returns slot_count if there is none. */
static size_t slot_at(const struct path *path, struct path_term address)
{
	size_t index = 0;

	while (index < path->slot_count && !are_equal(path->slots[index].address, address))
		index++;
	return index;
}

static struct path_term load(const struct path *path, struct path_term address)
{
	size_t index = slot_at(path, address);

	if (index < path->slot_count)
		return path->slots[index].value;
	if (address.kind != PATH_SUM || address.base >= UNWIND_REGISTER_COUNT ||
	    (address.base == path->arch->dwarf_stack_pointer && address.offset < 0))
		return unknown;
	address.kind = PATH_LOADED;
	return address;
}

static void store(struct path *path, struct path_term address, struct path_term value)
{
	size_t index = slot_at(path, address);

	/* It has run on from a call that does not return, into the next function's prologue. */
	path->is_impossible |= value.kind == PATH_DEAD_LINK;
	if (!share_base(address, top_of(path)) && !share_base(address, frame_pointer_of(path)))
		return;
	if (address.base == path->arch->dwarf_stack_pointer)
		path->stored |= 1U << (is_first_value(value) ? value.base : address.base);
	if (index == path->slot_count && index < PATH_SLOT_LIMIT && value.kind >= PATH_SUM)
		path->slot_count++;
	if (index < path->slot_count)
		path->slots[index] = (struct path_slot){ address, value };
}

static void drop_popped_slots(struct path *path, struct path_term top)
{
	size_t kept = 0;

	for (size_t i = 0; i < path->slot_count; i++) {
		struct path_term address = path->slots[i].address;

		if (!share_base(address, top) || address.offset >= top.offset)
			path->slots[kept++] = path->slots[i];
	}
	path->slot_count = kept;
}

static void set_register(struct path *path, uint8_t number, struct path_term value)
{
	if (number == path->arch->dwarf_stack_pointer) {
		if (value.kind != PATH_SUM && value.kind != PATH_LOADED)
			value = path->last_base + 1 < FRAME_BASE ? sum_of(++path->last_base, 0)
								 : unknown;
		if (!share_base(value, top_of(path)) || value.offset > top_of(path).offset)
			drop_popped_slots(path, value);
	}
	path->registers[number] = value;
}

void path_forget_stack_pointer(struct path *path)
{
	set_register(path, path->arch->dwarf_stack_pointer, unknown);
}

void path_move_stack_pointer(struct path *path, int64_t distance)
{
	set_register(path, path->arch->dwarf_stack_pointer, plus(top_of(path), distance));
}

void path_begin(struct path *path, const struct arch *arch, uint64_t address)
{
	*path = (struct path){ arch, address, .last_base = UNWIND_REGISTER_COUNT,
			       .compared = NO_OPERAND };
	for (int i = 0; i < TEMPORARY_REGISTER; i++)
		path->registers[i] = sum_of(i, 0);
}

static struct path_term with_bits(struct path_term term, unsigned int low, uint64_t bits)
{
	if (term.kind != PATH_CONSTANT)
		return unknown;
	return plus((struct path_term){ PATH_CONSTANT },
		    (int64_t)((term.offset & ~(0xffffULL << low)) | bits << low));
}

static void run_micro_op(struct path *path, const struct micro_op *op)
{
	const struct path_term *registers = path->registers;
	struct path_term base =
		op->base == NO_OPERAND ? (struct path_term){ PATH_CONSTANT } : registers[op->base];
	uint8_t target = op->target;

	switch (op->kind) {
	case MICRO_ADD:
		return set_register(path, target, plus(base, op->number));
	case MICRO_ADD_REGISTER:
		return set_register(path, target,
				    registers[op->other].kind == PATH_CONSTANT
					    ? plus(base, registers[op->other].offset * op->number)
					    : unknown);
	case MICRO_INSERT:
		return set_register(path, target,
				    with_bits(registers[target], op->other, op->number));
	case MICRO_LOAD:
		return set_register(path, target, load(path, plus(base, op->number)));
	case MICRO_STORE:
		return store(path, plus(base, op->number),
			     target == NO_OPERAND ? unknown : registers[target]);
	default:
		path->compared = target;
	}
}

/* Within a function, as at the case of a switch, the stack is already aligned for calls. */
static bool shows_prologue(const struct path *path, bool is_call)
{
	const struct arch *arch = path->arch;

	if (arch->has_link_register)
		return path->stored >> arch->dwarf_return_address & 1;
	return is_call && (path_has_frame_record(path) ||
			   (top_of(path).base == arch->dwarf_stack_pointer &&
			    (arch->word_size - top_of(path).offset) % CALL_ALIGNMENT == 0));
}

void path_run(struct path *path, const struct micro_ops *ops, uint64_t next)
{
	const struct arch *arch = path->arch;
	bool is_call = ops->instruction.control == CONTROL_CALL;
	bool jumps = next == ops->instruction.target;
	uint32_t kept = arch->dwarf_preserved | 1U << arch->dwarf_stack_pointer;

	/* That ends a loop which touches each page of a large frame, after however many turns. */
	if (path->compared != NO_OPERAND && (jumps ? ops->jumps_if_equal : ops->jumps_unless_equal))
		set_register(path, arch->dwarf_stack_pointer, path->registers[path->compared]);
	path->compared = NO_OPERAND;
	for (size_t i = 0; i < ops->count; i++)
		run_micro_op(path, &ops->list[i]);
	for (uint32_t left = is_call ? ~kept : ops->changed; left; left &= left - 1)
		set_register(path, __builtin_ctz(left), unknown);
	if (is_call && arch->has_link_register)
		path->registers[arch->dwarf_return_address].kind = PATH_DEAD_LINK;
	path->has_prologue |= shows_prologue(path, is_call);
	path->has_trapped |= ops->instruction.traps;
	path->address = next;
}

void path_require_alignment(struct path *path)
{
	struct path_term top = top_of(path);

	if (path->aligned_top.kind == PATH_UNKNOWN)
		path->aligned_top = top;
	else if (share_base(top, path->aligned_top))
		path->is_impossible |= (top.offset - path->aligned_top.offset) % CALL_ALIGNMENT;
}

bool path_has_frame_record(const struct path *path)
{
	return are_equal(load(path, frame_pointer_of(path)),
			 sum_of(path->arch->dwarf_frame_pointer, 0));
}

void caller_at_entry(const struct arch *arch, struct caller *caller)
{
	int64_t pushed = return_address_size(arch);

	for (uint8_t i = 0; i < UNWIND_REGISTER_COUNT; i++)
		caller->registers[i] =
			(uint64_t)arch->dwarf_preserved >> i & 1 ? sum_of(i, 0) : unknown;
	caller->registers[arch->dwarf_stack_pointer] = sum_of(arch->dwarf_stack_pointer, pushed);
	caller->registers[arch->dwarf_return_address] =
		pushed ? (struct path_term){ PATH_LOADED, FRAME_BASE, .offset = -pushed }
		       : sum_of(arch->dwarf_return_address, 0);
}

/* Whether a stack can be unwound with it. */
static bool is_complete(const struct arch *arch, const struct caller *caller)
{
	struct path_term top = caller->registers[arch->dwarf_stack_pointer];
	struct path_term address = caller->registers[arch->dwarf_return_address];
	int64_t least = address.base == FRAME_BASE ? -address.offset : 0;

	if ((top.kind != PATH_SUM && top.kind != PATH_LOADED) || top.base >= TEMPORARY_REGISTER ||
	    (top.kind == PATH_SUM && top.base == arch->dwarf_stack_pointer && top.offset < least))
		return false;
	if (address.kind == PATH_LOADED)
		return !address.addend;
	return is_first_value(address);
}

static struct path_term term_at_start(const struct path *path, struct path_term term,
				      struct path_term caller_top)
{
	if (term.kind != PATH_SUM && term.kind != PATH_LOADED)
		return unknown;

	struct path_term sum = plus(
		term.base == FRAME_BASE ? caller_top : path->registers[term.base], term.offset);

	if (term.base == FRAME_BASE && slot_at(path, sum) == path->slot_count)
		return term;
	return term.kind == PATH_SUM ? sum : plus(load(path, sum), term.addend);
}

bool caller_to_start(const struct path *path, struct caller *caller)
{
	const struct arch *arch = path->arch;
	uint8_t stack = arch->dwarf_stack_pointer;
	struct path_term top = term_at_start(path, caller->registers[stack], unknown);

	/*
	 * From within a prologue, what is saved through the stack pointer may be restored through
	 * the frame pointer. How far apart they were is not known, so those words seem to be there
	 * already.
	 */
	for (int i = 0; i < TEMPORARY_REGISTER; i++) {
		struct path_term *term = &caller->registers[i];

		*term = term_at_start(path, *term, top);
		if (term->kind == PATH_LOADED && term->base != stack &&
		    (i == stack ? path->stored : term->base != FRAME_BASE && path->stored >> i & 1))
			*term = unknown;
	}
	return !path->is_impossible && is_complete(arch, caller);
}

/* The same sum, from a register that holds its base now. */
static struct path_term rebased(const struct path *path, struct path_term sum)
{
	const struct arch *arch = path->arch;

	/* Other paths to the same place may have made more room on the stack. */
	uint8_t best = path_has_frame_record(path) && share_base(frame_pointer_of(path), sum)
			       ? arch->dwarf_frame_pointer
		       : share_base(top_of(path), sum) ? arch->dwarf_stack_pointer
		       : sum.base < TEMPORARY_REGISTER ? sum.base
						       : arch->dwarf_frame_pointer;

	for (int i = 0; i < TEMPORARY_REGISTER && !share_base(path->registers[best], sum); i++)
		best = i;
	return share_base(path->registers[best], sum)
		       ? sum_of(best, sum.offset - path->registers[best].offset)
		       : unknown;
}

static struct path_term loaded_from(const struct path *path, struct path_term address,
				    int64_t addend)
{
	struct path_term term = rebased(path, address);

	term.kind = term.kind == PATH_SUM ? PATH_LOADED : PATH_UNKNOWN;
	return plus(term, addend);
}

/* `own` is the register that the term is the caller's value of. */
static struct path_term term_at_end(const struct path *path, struct path_term term, uint8_t own)
{
	bool is_top = own == path->arch->dwarf_stack_pointer;

	if (term.kind == PATH_UNKNOWN || term.base == FRAME_BASE)
		return term;
	if (is_top && (share_base(top_of(path), term) || share_base(frame_pointer_of(path), term)))
		return rebased(path, term);

	/* Other paths to the same place may have changed a register since it was saved. */
	for (size_t i = 0; i < path->slot_count; i++) {
		const struct path_slot *slot = &path->slots[i];

		if (are_equal(slot->value, term) || (is_top && share_base(slot->value, term)))
			return loaded_from(path, slot->address, term.offset - slot->value.offset);
	}
	if (term.kind == PATH_SUM)
		return rebased(path, term);
	return are_equal(path->registers[own], term)
		       ? sum_of(own, 0)
		       : loaded_from(path, sum_of(term.base, term.offset), term.addend);
}

bool caller_to_end(const struct path *path, struct caller *caller)
{
	for (int i = 0; i < TEMPORARY_REGISTER; i++)
		caller->registers[i] = term_at_end(path, caller->registers[i], i);
	return is_complete(path->arch, caller);
}

bool caller_fits_calls(const struct path *path, const struct caller *caller)
{
	struct path_term top = caller->registers[path->arch->dwarf_stack_pointer];
	int64_t size = top.offset - path->aligned_top.offset;

	return !path->is_impossible &&
	       (!share_base(top, path->aligned_top) || (size > 0 && size % CALL_ALIGNMENT == 0));
}
