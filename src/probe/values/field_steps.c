/* Turns locations and terms into the steps of a plan. */
#include <sys/param.h>

#include "probe/values/field_source.h"

#define KNOWN_LIMIT 512
#define TERM_BUDGET 8000
#define LITERAL_LIMIT 4096

struct emitter {
	struct point_plan *plan;
	const struct value_scope *scope;
	struct arena *arena;
	int terms;

	/* What the steps on every way to the next one have computed. */
	struct known_term {
		const struct term *term;
		struct operand operand;
	} known[KNOWN_LIMIT];
	size_t known_count;
};

static struct operand emit(struct emitter *emitter, const struct term *term);

static struct operand give_up(struct emitter *emitter, enum value_state state)
{
	point_plan_give_up(emitter->plan, state);
	return operand_constant(0);
}

static bool is_in_context(const struct value_scope *scope, unsigned int number)
{
	if (number == POINT_RAX)
		return scope->at_return;
	return number <= POINT_R9 && number != POINT_RBX && number != FRAME_POINTER &&
	       number != STACK_POINTER;
}

static struct operand emit_register(struct emitter *emitter, unsigned int number, unsigned int lane)
{
	const struct value_scope *scope = emitter->scope;

	if (number >= FIRST_VECTOR
		    ? scope->inspection->in_kernel
		    : scope->request->arguments_only && !is_in_context(scope, number))
		return give_up(emitter, VALUE_UNREADABLE);
	if (number < FIRST_VECTOR)
		return point_plan_register(emitter->plan, number);
	return point_plan_vector(emitter->plan,
				 scope->inspection->arch->vector_offset(number - FIRST_VECTOR) +
					 8 * lane);
}

/* Afterwards the operands that it took are free again. */
static void emit_arm(struct emitter *emitter, struct operand result, const struct term *term)
{
	u32 next_register = emitter->plan->next_register;
	size_t known_count = emitter->known_count;

	point_plan_assign(emitter->plan, result, emit(emitter, term));
	emitter->known_count = known_count;
	emitter->plan->next_register = next_register;
}

static struct operand emit_sealed(struct emitter *emitter, const struct term *term)
{
	emit(emitter, term->a);
	emit(emitter, term->b);

	struct operand result = point_plan_variable(emitter->plan, operand_constant(0));

	emit_arm(emitter, result, term->c);
	return result;
}

static struct operand emit_select(struct emitter *emitter, const struct term *term)
{
	struct point_plan *plan = emitter->plan;
	struct operand condition = emit(emitter, term->a);
	struct operand result = point_plan_variable(plan, operand_constant(0));
	size_t to_second = point_plan_jump_unless(plan, condition);

	emit_arm(emitter, result, term->b);

	size_t to_end = point_plan_jump_if(plan, operand_constant(true));

	point_plan_land(plan, to_second);
	emit_arm(emitter, result, term->c);
	point_plan_land(plan, to_end);
	return result;
}

static struct operand emit_calculation(struct emitter *emitter, const struct term *term)
{
	struct operand a = emit(emitter, term->a);
	struct operand b = emit(emitter, term->b);

	return point_plan_calculate(emitter->plan, term->op, a, b);
}

static struct operand emit_anew(struct emitter *emitter, const struct term *term)
{
	const struct value_scope *scope = emitter->scope;
	struct point_plan *plan = emitter->plan;

	switch (term->op) {
	case TERM_REGISTER:
		return emit_register(emitter, term->constant, term->size);
	case TERM_FILE_ADDRESS:
		return scope->site ? operand_plus(point_plan_register(plan, POINT_SITE),
						  term->constant - scope->site->address)
				   : give_up(emitter, VALUE_UNREADABLE);
	case TERM_THREAD_POINTER:
		return point_plan_register(plan, POINT_THREAD_POINTER);
	case TERM_LOAD:
		return point_plan_load(plan, emit(emitter, term->a), term->size);
	case TERM_SEAL:
		return emit_sealed(emitter, term);
	case TERM_SELECT:
		return emit_select(emitter, term);
	default:
		return emit_calculation(emitter, term);
	}
}

static struct operand emit(struct emitter *emitter, const struct term *term)
{
	if (!term)
		return give_up(emitter, VALUE_OPTIMISED_OUT);
	if (term_is_constant(term) || ++emitter->terms > TERM_BUDGET)
		return operand_constant(term->constant);
	for (size_t i = 0; i < emitter->known_count; i++) {
		if (emitter->known[i].term == term)
			return emitter->known[i].operand;
	}

	struct operand operand = emit_anew(emitter, term);

	if (emitter->known_count < KNOWN_LIMIT)
		emitter->known[emitter->known_count++] = (struct known_term){ term, operand };
	return operand;
}

/* Drops the steps that would only change bits which are not stored. */
static const struct term *lowest_bytes(const struct term *term, u32 size)
{
	u64 mask = size < 8 ? (1ULL << 8 * size) - 1 : -1ULL;

	while (term && term->op == ARITH_AND && term_is_constant(term->b) &&
	       (term->b->constant & mask) == mask)
		term = term->a;
	return term;
}

static void put_number(struct emitter *emitter, u32 offset, u32 size, const struct term *term)
{
	term = lowest_bytes(term, size);
	if (!term)
		point_plan_put_hole(emitter->plan, offset, size);
	else if (term->op == TERM_LOAD && term->size == size)
		point_plan_put_memory(emitter->plan, offset, size, emit(emitter, term->a));
	else
		point_plan_put_value(emitter->plan, offset, size, emit(emitter, term));
}

/* Takes a location that is cut to the field's size. */
static void put_parts(struct emitter *emitter, struct location location, u32 size)
{
	const struct part *part = location.parts, *end = part + location.count;

	for (u32 at = 0, length; at < size; at += length) {
		while (part < end && part->start + part->bits <= 8 * at)
			part++;
		if (part == end || part->start >= 8 * (at + 1)) {
			length = (part == end ? size : part->start / 8) - at;
			point_plan_put_hole(emitter->plan, at, length);
			continue;
		}
		length = part->start <= 8 * at ? MAX((part->start + part->bits) / 8 - at, 1) : 1;
		if (part->kind == PART_MEMORY && length > 8 && part->start == 8 * at &&
		    !part->skipped) {
			point_plan_put_memory(emitter->plan, at, length, emit(emitter, part->term));
			continue;
		}
		length = MIN(length, 8);
		put_number(emitter, at, length,
			   location_read(emitter->arena, location, 8 * at, 8 * length));
	}
}

/* A string that exists only in the debug information. */
static bool put_literal(struct emitter *emitter, u32 offset, struct location text)
{
	char *bytes = arena_allocate(emitter->arena, LITERAL_LIMIT, 1);

	for (size_t length = 0; length < LITERAL_LIMIT; length++) {
		const struct term *byte = location_read(emitter->arena, text, 8 * length, 8);

		if (!term_is_constant(byte))
			break;
		bytes[length] = (char)byte->constant;
		if (!bytes[length]) {
			point_plan_put_literal(emitter->plan, offset, bytes, length);
			return true;
		}
	}
	return false;
}

static void put_text(struct emitter *emitter, struct location whole, const struct text_slot *slot)
{
	unsigned int word = emitter->scope->inspection->word_size;
	struct arena *arena = emitter->arena;
	struct location text = location_follow(
		arena, location_after(arena, whole, 8 * slot->pointer_offset), word);
	const struct term *address = location_address(text);
	const struct term *length = location_read(arena, whole, 8 * slot->length_offset, 8 * word);

	if (address && (length || !slot->counted)) {
		struct operand start = emit(emitter, address);

		if (slot->counted)
			point_plan_put_text(emitter->plan, slot->offset, start,
					    emit(emitter, length));
		else
			point_plan_put_string(emitter->plan, slot->offset, start);
	} else if (slot->counted || !put_literal(emitter, slot->offset, text)) {
		point_plan_put_hole(emitter->plan, slot->offset, sizeof(struct string_slot));
	}
}

static void put_object(struct emitter *emitter, const struct field_source *source)
{
	const struct value_type *type = emitter->plan->field->type;
	struct location cut = { 0 };

	/* x87's numbers have padding after 10 bytes. */
	u32 size = type->kind == VALUE_FLOAT && !(type->flags & VALUE_QUAD) ? MIN(type->size, 10)
									    : type->size;

	location_add(emitter->arena, &cut, 0, source->location, 0, 8ULL * size);
	if (!size && source->location.count)
		point_plan_give_up(emitter->plan, VALUE_WHOLE);
	else if (type->kind != VALUE_STRING && !cut.count)
		return;
	else if (type->kind != VALUE_STRING)
		put_parts(emitter, cut, size);
	for (size_t i = 0; i < source->shape.text_count; i++)
		put_text(emitter, source->location, &source->shape.texts[i]);
}

static void put_comm(struct point_plan *plan)
{
	enum point_space space = plan->space;

	plan->space = SPACE_KERNEL;
	point_plan_put_memory(plan, 0, COMM_SIZE, point_plan_register(plan, POINT_COMM));
	plan->space = space;
}

void add_field_steps(struct point_plan *plan, const struct point_field *field,
		     const struct field_source *source, const struct value_scope *scope)
{
	struct emitter emitter = { plan, scope, &scope->inspection->arena };

	point_plan_begin_field(plan, field);
	if (source->kind == SOURCE_OBJECT)
		put_object(&emitter, source);
	else if (source->kind == SOURCE_COMM)
		put_comm(plan);
	else if (source->kind == SOURCE_CAST && !cast_takes_address(&source->cast) &&
		 !source->cast.bit_size)
		put_number(&emitter, 0, field->type->size, source->number);
	else if (source->kind == SOURCE_CAST)
		cast_put(&source->cast, plan, emit(&emitter, source->number));
	if (source->kind == SOURCE_MISMATCH || emitter.terms > TERM_BUDGET)
		point_plan_abandon_field(plan, VALUE_UNREADABLE);
	else
		point_plan_end_field(plan);
}
