/* At a return, a parameter has the value that it had at the entry. */
#include <sys/param.h>

#include "base/text.h"
#include "probe/values/value_scope.h"
#include "symbol/values/calling_convention.h"

#define TYPE_BUDGET 10000

/* Go's runtime.g begins with the bounds of its stack. */
#define STACK_LOW 0
#define STACK_HIGH 8

struct pointer_search {
	bool is_pointer[KEPT_WORD_LIMIT];
	int budget;
};

/* A Rust function may have freed the buffer of a String, Vec or boxed slice that it was given. */
static bool is_owned_buffer(const struct data_type *type)
{
	return type->tag &&
	       (starts_with(type->tag, "RawVec<") || starts_with(type->tag, "alloc::boxed::Box<"));
}

/* Those in owned buffers, or with `all` every one. */
static void find_pointers(struct pointer_search *search, struct data_type *type, uint64_t offset,
			  bool all, int depth)
{
	if (offset >= 8 * KEPT_WORD_LIMIT || depth > NESTING_LIMIT || --search->budget < 0)
		return;
	if (type->kind == DATA_POINTER)
		search->is_pointer[offset / 8] |= all;
	for (uint64_t i = 0; type->kind == DATA_ARRAY && i < MIN(type->count, KEPT_WORD_LIMIT); i++)
		find_pointers(search, type->target, offset + i * type->target->size, all,
			      depth + 1);
	if (!data_type_has_members(type))
		return;
	data_type_fill(type);
	for (size_t i = 0; i < type->member_count + type->variant_count; i++) {
		const struct data_member *member =
			i < type->member_count ? &type->members[i]
					       : &type->variants[i - type->member_count].member;

		find_pointers(search, member->type, offset + member->bit_offset / 8,
			      all || is_owned_buffer(type), depth + 1);
	}
}

static const struct term *stack_bound(struct value_scope *scope, unsigned int offset)
{
	struct arena *arena = &scope->inspection->arena;
	const struct term *goroutine = term_register(arena, scope->goroutine_register, 0);

	return term_load(arena, term_apply(arena, ARITH_ADD, goroutine, offset), 8);
}

/* When Go moves a stack, it adjusts the pointers into it. */
static const struct term *after_stack_move(struct value_scope *scope, const struct term *pointer)
{
	struct arena *arena = &scope->inspection->arena;
	const struct term *low = stack_bound(scope, STACK_LOW);
	const struct term *high = stack_bound(scope, STACK_HIGH);
	const struct term *depth = term_binary(arena, ARITH_SUBTRACT, high, pointer);
	const struct term *is_inside =
		term_binary(arena, ARITH_BELOW, term_binary(arena, ARITH_SUBTRACT, pointer, low),
			    term_binary(arena, ARITH_SUBTRACT, high, low));

	depth = term_at_entry(arena, term_select(arena, is_inside, depth, term_constant(arena, 0)));
	return term_select(arena, depth, term_binary(arena, ARITH_SUBTRACT, high, depth),
			   term_at_entry(arena, pointer));
}

/* Whether an object in the caller's memory is still as it was passed. */
static const struct term *is_unchanged(struct arena *arena, struct location location,
				       uint64_t words)
{
	const struct term *address = term_at_entry(arena, location_address(location));
	const struct term *same = term_constant(arena, true);

	for (uint64_t i = 0; i < words; i++) {
		const struct term *then = location_read(arena, location, 64 * i, 64);
		const struct term *now =
			location_read(arena, location_in_memory(arena, address), 64 * i, 64);

		same = term_binary(
			arena, ARITH_AND, same,
			term_binary(arena, ARITH_EQUAL, now, term_at_entry(arena, then)));
	}
	return same;
}

/* A word may be in several parts, or have only some. */
static void keep_parts(struct arena *arena, struct location *kept, struct location passed,
		       uint64_t start, unsigned int bits)
{
	const struct term *whole = location_read(arena, passed, start, bits);
	struct location word = { 0 };

	location_add(arena, &word, start, whole ? location_of_value(arena, whole) : passed,
		     whole ? 0 : start, bits);
	for (const struct part *part = word.parts; part < word.parts + word.count; part++) {
		const struct term *value = location_read(arena, word, part->start, part->bits);

		location_add(arena, kept, part->start,
			     location_of_value(arena, term_at_entry(arena, value)), 0, part->bits);
	}
}

static struct location keep(struct value_scope *scope, struct object passed, bool may_point)
{
	struct arena *arena = &scope->inspection->arena;
	uint64_t bits = 8 * MIN(data_type_fill(passed.type)->size, 8 * KEPT_WORD_LIMIT);
	struct pointer_search search = { { may_point && scope->goroutine_register }, TYPE_BUDGET };
	bool is_class = is_passed_by_reference(passed.type);
	const struct term *is_valid =
		is_class ? is_unchanged(arena, passed.location, bits / 64) : NULL;
	struct location kept = { 0 };

	find_pointers(&search, passed.type, 0, scope->goroutine_register || is_class, 0);
	for (uint64_t at = 0; at < bits; at += 64) {
		if (!search.is_pointer[at / 64]) {
			keep_parts(arena, &kept, passed.location, at, MIN(bits - at, 64));
			continue;
		}

		const struct term *pointer = location_read(arena, passed.location, at, 64);

		pointer =
			scope->goroutine_register
				? after_stack_move(scope, pointer)
				: term_select(arena, is_valid, term_at_entry(arena, pointer), NULL);
		location_add(arena, &kept, at, location_of_value(arena, pointer), 0, 64);
	}
	return kept;
}

struct location as_passed(struct value_scope *scope, struct object parameter, bool may_point)
{
	const struct part *first = parameter.location.parts;

	/* fexit has the arguments of the entry. */
	if (!scope->at_return || scope->request->arguments_only || !parameter.type->size)
		return parameter.location;
	if (parameter.type->kind == DATA_POINTER && first && first->kind == PART_POINTER)
		return location_pointing_to(&scope->inspection->arena,
					    keep(scope, object_target(parameter), false));
	return keep(scope, parameter, may_point);
}
