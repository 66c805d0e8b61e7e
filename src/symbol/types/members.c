#include "symbol/types/members.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"

/* Damaged types may contain themselves many times over. */
#define SEARCH_BUDGET 20000

struct object object_target(struct object pointer)
{
	struct inspection *inspection = pointer.type->inspection;

	return (struct object){ pointer.type->target,
				location_follow(&inspection->arena, pointer.location,
						inspection->word_size) };
}

const struct term *object_number(struct object object)
{
	struct arena *arena = &object.type->inspection->arena;
	unsigned int bits = 8 * MIN(object.type->size, 8);

	if (!bits)
		return NULL;
	return term_extend(arena, location_read(arena, object.location, 0, bits), bits,
			   object.type->is_signed);
}

static struct object part_of(struct object whole, const struct data_member *member)
{
	struct inspection *inspection = whole.type->inspection;
	struct arena *arena = &inspection->arena;
	struct object part = { member->type };

	if (member->virtual_slot) {
		unsigned int word = inspection->word_size;
		const struct term *table = location_read(arena, whole.location, 0, 8 * word);
		const struct term *slot =
			term_apply(arena, ARITH_SUBTRACT, table, member->virtual_slot);

		part.location = location_moved(
			arena, whole.location,
			term_extend(arena, term_load(arena, slot, word), 8 * word, true));
	} else if (member->bit_size) {
		const struct term *bits =
			location_read(arena, whole.location, member->bit_offset, member->bit_size);

		bits = term_extend(arena, bits, member->bit_size, member->type->is_signed);
		part.location = location_of_halves(
			arena, bits,
			member->type->is_signed ? term_apply(arena, ARITH_SHIFT_SIGNED, bits, 63)
						: term_constant(arena, 0));
	} else {
		part.location = location_after(arena, whole.location, member->bit_offset);
	}
	return part;
}

/* Such as Infallible, and whatever holds one. */
static bool has_no_values(struct data_type *type, int depth, int *budget)
{
	if (type->name && !strcmp(type->name, "!"))
		return true;
	if (depth > NESTING_LIMIT || --*budget < 0 ||
	    (type->kind != DATA_STRUCT && type->kind != DATA_ENUM))
		return false;
	data_type_fill(type);
	for (size_t i = 0; i < type->member_count; i++) {
		if (has_no_values(type->members[i].type, depth + 1, budget))
			return true;
	}
	return !type->size && !type->variant_count &&
	       (type->incomplete || (type->kind == DATA_ENUM && !type->enumerator_count));
}

size_t default_variant(const struct data_type *type)
{
	size_t count = type->variant_count, unnumbered = 0, found = count;
	int budget = SEARCH_BUDGET;

	for (size_t i = 0; i < count; i++)
		unnumbered += !type->variants[i].numbered;
	for (size_t i = 0; i < count; i++) {
		if (type->variants[i].numbered ||
		    (unnumbered > 1 && has_no_values(type->variants[i].member.type, 0, &budget)))
			continue;
		if (found < count)
			return count;
		found = i;
	}
	return found;
}

const struct term *object_discriminant(struct object whole)
{
	const struct data_member *tag = &whole.type->discriminant;
	struct arena *arena = &whole.type->inspection->arena;

	if (!tag->type)
		return term_constant(arena, 0);
	return tag->type->size ? location_read(arena, whole.location, tag->bit_offset,
					       8 * MIN(tag->type->size, 8))
			       : NULL;
}

const struct term *is_numbered_variant(const struct data_type *type, size_t index,
				       const struct term *discriminant)
{
	struct arena *arena = &type->inspection->arena;
	const struct term *number = term_constant(arena, type->variants[index].number);

	if (!type->variants[index].numbered || !type->discriminant.type)
		return term_constant(arena, false);
	return term_binary(
		arena, ARITH_EQUAL, discriminant,
		term_extend(arena, number, 8 * MIN(type->discriminant.type->size, 8), false));
}

struct object object_variant(struct object whole, size_t index)
{
	return part_of(whole, &whole.type->variants[index].member);
}

struct object object_if(struct object object, const struct term *condition,
			const struct term *otherwise)
{
	struct arena *arena = &object.type->inspection->arena;
	struct location copy = location_after(arena, object.location, 0);

	for (struct part *part = copy.parts; part < copy.parts + copy.count; part++) {
		part->term =
			part->term ? term_select(arena, condition, part->term, otherwise) : NULL;
		part->pointee = NULL;
	}
	return (struct object){ object.type, location_after(arena, copy, 0) };
}

static struct object guarded_variant(struct object whole, size_t index)
{
	struct arena *arena = &whole.type->inspection->arena;
	const struct term *discriminant = object_discriminant(whole);
	const struct term *is_current = is_numbered_variant(whole.type, index, discriminant);

	if (index == default_variant(whole.type)) {
		for (size_t i = 0; i < whole.type->variant_count; i++)
			is_current = term_binary(arena, ARITH_OR, is_current,
						 is_numbered_variant(whole.type, i, discriminant));
		is_current = term_apply(arena, ARITH_EQUAL, is_current, 0);
	}
	return object_if(object_variant(whole, index), is_current, NULL);
}

struct search {
	bool (*test)(struct search *search, const struct data_member *member);
	const char *name;
	member_visitor *visit;
	void *context;
	bool enters_named; /* members, beside anonymous ones and bases */
	int visited;
	struct object found;
};

static bool search_in(struct search *search, struct object whole, int depth)
{
	const struct data_type *type = data_type_fill(whole.type);

	if (depth > NESTING_LIMIT || ++search->visited > SEARCH_BUDGET)
		return false;
	for (size_t i = 0; i < type->member_count; i++) {
		if (search->test(search, &type->members[i])) {
			search->found = part_of(whole, &type->members[i]);
			return true;
		}
	}
	for (size_t i = 0; i < type->member_count; i++) {
		const struct data_member *member = &type->members[i];

		if ((!member->name || search->enters_named) &&
		    data_type_has_members(member->type) &&
		    search_in(search, part_of(whole, member), depth + 1))
			return true;
	}
	return false;
}

/* Rust calls the parts of a tuple __0, __1 and so on. */
static bool has_name(struct search *search, const struct data_member *member)
{
	const char *name = member->name;

	if (member->is_base && strchr(search->name, '<'))
		return starts_with(member->type->tag ?: "", search->name);
	if (name && search->name[0] >= '0' && search->name[0] <= '9' && !strncmp(name, "__", 2))
		name += 2;
	return name && !strcmp(name, search->name);
}

bool object_member(struct object whole, const char *name, struct object *member)
{
	struct search search = { has_name, name };

	data_type_fill(whole.type);
	for (size_t i = 0; i < whole.type->variant_count; i++) {
		if (!strcmp(whole.type->variants[i].member.name, name)) {
			*member = guarded_variant(whole, i);
			return true;
		}
	}
	if (!search_in(&search, whole, 0))
		return false;
	*member = search.found;
	return true;
}

static bool report_name(struct search *search, const struct data_member *member)
{
	if (member->name)
		search->visit(search->context, member->name);
	return false;
}

void visit_member_names(struct data_type *type, member_visitor *visit, void *context)
{
	for (size_t i = 0; i < data_type_fill(type)->variant_count; i++)
		visit(context, type->variants[i].member.name);
	search_in(&(struct search){ report_name, NULL, visit, context }, (struct object){ type },
		  0);
}

static bool is_data_pointer(struct search *search, const struct data_member *member)
{
	return member->type->kind == DATA_POINTER && member->type->target->kind != DATA_FUNCTION;
}

bool object_search(struct object whole, const char *name, struct object *member)
{
	struct search search = { name ? has_name : is_data_pointer, name, .enters_named = true };

	if (!data_type_has_members(whole.type) || !search_in(&search, whole, 0))
		return false;
	*member = search.found;
	return true;
}
