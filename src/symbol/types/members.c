#include "symbol/types/members.h"

#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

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

/* The index of the current variant. */
static const struct term *current_variant(struct object whole)
{
	const struct data_type *type = whole.type;
	struct arena *arena = &type->inspection->arena;
	const struct term *index = NULL;

	if (!type->discriminant.type)
		return type->variant_count == 1 ? term_constant(arena, 0) : NULL;

	uint64_t size = type->discriminant.type->size;
	const struct term *number = size && size <= 8
					    ? location_read(arena, whole.location,
							    type->discriminant.bit_offset, 8 * size)
					    : NULL;

	for (size_t i = 0; i < type->variant_count; i++) {
		if (!type->variants[i].numbered)
			index = term_constant(arena, i);
	}
	for (size_t i = 0; number && i < type->variant_count; i++) {
		const struct term *own = term_extend(
			arena, term_constant(arena, type->variants[i].number), 8 * size, false);

		if (type->variants[i].numbered)
			index = term_select(arena, term_binary(arena, ARITH_EQUAL, number, own),
					    term_constant(arena, i), index);
	}
	return number ? index : NULL;
}

struct object object_variant(struct object whole)
{
	struct arena *arena = &whole.type->inspection->arena;
	struct data_type *names = data_type_new(whole.type->inspection, DATA_ENUM, 4);

	names->name = whole.type->name;
	for (size_t i = 0; i < whole.type->variant_count; i++)
		ARENA_APPEND(arena, names->enumerators, names->enumerator_count,
			     (struct enumerator){ whole.type->variants[i].member.name, i });
	return (struct object){ names, location_of_value(arena, current_variant(whole)) };
}

static struct object guarded_variant(struct object whole, size_t index)
{
	struct arena *arena = &whole.type->inspection->arena;
	const struct term *current = term_apply(arena, ARITH_EQUAL, current_variant(whole), index);
	struct object variant = part_of(whole, &whole.type->variants[index].member);

	for (size_t i = 0; i < variant.location.count; i++) {
		struct part *part = &variant.location.parts[i];

		part->term = term_select(arena, current, part->term, NULL);
	}
	variant.location = location_after(arena, variant.location, 0);
	return variant;
}

struct search {
	bool (*test)(struct search *search, const struct data_member *member);
	const char *name;
	member_visitor *visit;
	void *context;
	bool enters_named; /* members, beside anonymous ones and bases */
	int visited;
	struct object found;
	uint64_t bit_offset;
};

static bool search_in(struct search *search, struct object whole, int depth)
{
	const struct data_type *type = data_type_fill(whole.type);

	if (depth > NESTING_LIMIT || ++search->visited > SEARCH_BUDGET)
		return false;
	for (size_t i = 0; i < type->member_count; i++) {
		if (search->test(search, &type->members[i])) {
			search->found = part_of(whole, &type->members[i]);
			search->bit_offset = type->members[i].bit_offset;
			return true;
		}
	}
	for (size_t i = 0; i < type->member_count; i++) {
		const struct data_member *member = &type->members[i];

		if ((!member->name || search->enters_named) &&
		    data_type_has_members(member->type) &&
		    search_in(search, part_of(whole, member), depth + 1)) {
			search->bit_offset += member->bit_offset;
			return true;
		}
	}
	return false;
}

/* Rust calls the parts of a tuple __0, __1 and so on. */
static bool has_name(struct search *search, const struct data_member *member)
{
	const char *name = member->name;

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

static bool tag_starts(const struct data_type *type, const char *start)
{
	return type->kind == DATA_STRUCT && type->tag && !strncmp(type->tag, start, strlen(start));
}

bool object_unwrap(struct object wrapper, struct object *inner)
{
	static const struct {
		const char *tag;
		const char *member;
	} wrappers[] = {
		{ "unique_ptr<", NULL },  { "shared_ptr<", "_M_ptr" }, { "vector<", "_M_start" },
		{ "array<", "_M_elems" }, { "&[", "data_ptr" },	       { "&mut [", "data_ptr" },
		{ "[]", "array" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(wrappers); i++) {
		struct search search = { wrappers[i].member ? has_name : is_data_pointer,
					 wrappers[i].member, .enters_named = true };

		if (tag_starts(wrapper.type, wrappers[i].tag) && search_in(&search, wrapper, 0)) {
			*inner = search.found;
			return inner->type->kind == DATA_POINTER || inner->type->kind == DATA_ARRAY;
		}
	}
	return false;
}

bool is_counted_text(struct data_type *type, struct counted_text *text)
{
	static const struct {
		const char *tag;
		const char *length;
	} texts[] = {
		{ "basic_string<char,", "_M_string_length" },
		{ "basic_string_view<char,", "_M_len" },
		{ "&str", "length" },
		{ "&mut str", "length" },
		{ "String", "len" },
		{ "string", "len" },
	};
	size_t i = 0;

	while (i < ARRAY_SIZE(texts) && !tag_starts(type, texts[i].tag))
		i++;
	if (i == ARRAY_SIZE(texts) || !type->entry.addr)
		return false;

	/*
	 * clang leaves out libstdc++'s string or its parts, but its layout is that library's ABI.
	 */
	if (tag_starts(type, "basic_string<char, std::char_traits<char>, std::allocator<") &&
	    (!type->size || type->size >= 16 + 2ULL * type->inspection->word_size)) {
		*text = (struct counted_text){ 0, type->inspection->word_size };
		return true;
	}

	enum language language = entry_language(&type->entry);
	struct search pointer = { is_data_pointer, .enters_named = true };
	struct search length = { has_name, texts[i].length, .enters_named = true };

	if (!strchr(texts[i].tag, '<') && (strcmp(type->tag, texts[i].tag) != 0 ||
					   (language != LANGUAGE_RUST && language != LANGUAGE_GO)))
		return false;
	if (!search_in(&pointer, (struct object){ type }, 0) ||
	    !search_in(&length, (struct object){ type }, 0))
		return false;
	*text = (struct counted_text){ pointer.bit_offset / 8, length.bit_offset / 8 };
	return true;
}
