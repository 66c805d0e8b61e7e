/* Turns a field's source into the steps of a plan. */
#include <sys/param.h>

#include "probe/values/field_source.h"
#include "probe/values/term_steps.h"

#define LITERAL_LIMIT 4096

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
