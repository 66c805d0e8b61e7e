#include "symbol/types/containers.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"

#define DW_AT_go_kind 0x2900
#define GO_SLICE 23
#define GO_STRING 24

#define STD_STRING "basic_string<char, std::char_traits<char>, std::allocator<"

/* More elements are what is left of a pointer or of a negative number. */
#define COUNT_LIMIT(word_size) ((word_size) == 8 ? 1ULL << 40 : 1ULL << 31)

/* The names of a container's members, at any depth. Those that start with "__" are libc++'s. */
struct layout {
	const char *tag; /* or its start, up to a bracket or a comma */
	const char *start;
	const char *length; /* NULL if it is the tag's last number */
	bool is_text;
	const char *capacity;
};

static const struct layout cxx_layouts[] = {
	{ "basic_string<char,", "_M_p", "_M_string_length", true },
	{ "basic_string_view<char,", "_M_str", "_M_len", true },
	{ "basic_string_view<char,", "__data_", "__size_", true },
	{ "basic_string_view<char,", "__data", "__size", true },
	{ "span<", "_M_ptr", "_M_extent_value" },
	{ "span<", "__data_", "__size_" },
	{ "span<", "__data", "__size" },
	{ "span<", "_M_ptr" },
	{ "span<", "__data_" },
	{ "span<", "__data" },
	{ "initializer_list<", "_M_array", "_M_len" },
	{ "initializer_list<", "__begin_", "__size_" },
	{ NULL },
};

static const struct layout rust_layouts[] = {
	{ "&str", "data_ptr", "length", true },
	{ "&mut str", "data_ptr", "length", true },
	{ "alloc::boxed::Box<str,", "data_ptr", "length", true },
	{ "&std::path::Path", "data_ptr", "length", true },
	{ "&std::ffi::os_str::OsStr", "data_ptr", "length", true },
	{ "String", "ptr", "len", true },
	{ "PathBuf", "ptr", "len", true },
	{ "OsString", "ptr", "len", true },
	{ "&[", "data_ptr", "length" },
	{ "&mut [", "data_ptr", "length" },
	{ "alloc::boxed::Box<[", "data_ptr", "length" },
	{ "Vec<", "ptr", "len", false, "cap" },
	{ NULL },
};

static const struct layout go_string = { "", "str", "len", true },
			   go_slice = { "", "array", "len", false, "cap" };

static bool has_tag(const struct data_type *type, const char *tag)
{
	if (type->kind != DATA_STRUCT || !type->tag || !type->entry.addr)
		return false;
	return strchr("<[,", tag[strlen(tag) - 1]) ? starts_with(type->tag, tag)
						   : !strcmp(type->tag, tag);
}

const struct term *term_checked(struct arena *arena, const struct term *condition,
				const struct term *term)
{
	return term ? term_select(arena, condition, term,
				  term_load(arena, term_constant(arena, 0), 1))
		    : NULL;
}

static const struct term *word_of(struct object object)
{
	struct inspection *inspection = object.type->inspection;

	return location_read(&inspection->arena, object.location, 0, 8 * inspection->word_size);
}

/* Rust wraps its pointers in several structs. */
static bool find_pointer(struct object whole, const char *name, struct object *pointer)
{
	return object_search(whole, name, pointer) &&
	       (pointer->type->kind == DATA_POINTER || object_search(*pointer, NULL, pointer));
}

/*
 * A container that is not yet constructed seldom passes this. In registers the capacity may be
 * long gone, whatever the debug information says.
 */
static const struct term *within_capacity(struct object whole, const char *name,
					  const struct term *used, const struct term *count)
{
	struct arena *arena = &whole.type->inspection->arena;
	struct object capacity;

	if (!name || !location_address(whole.location) || !object_search(whole, name, &capacity))
		return count;
	return term_checked(arena, term_binary(arena, ARITH_NOT_BELOW, word_of(capacity), used),
			    count);
}

/* Programs have types called Vec and String of their own. */
static bool has_raw_vec(struct object whole)
{
	struct object buffer;

	return object_search(whole, "buf", &buffer) && has_tag(buffer.type, "RawVec<");
}

/* The 3 of "array<int, 3>". */
static uint64_t count_in_tag(const struct data_type *type)
{
	const char *comma = strrchr(type->tag, ',');

	return comma && isdigit((unsigned char)comma[1 + (comma[1] == ' ')])
		       ? strtoull(comma + 1, NULL, 10)
		       : UINT64_MAX;
}

static bool take_counted(struct object whole, const struct layout *layout,
			 struct sequence *sequence)
{
	struct object start, length;

	if ((!strcmp(layout->start, "ptr") && !has_raw_vec(whole)) ||
	    !find_pointer(whole, layout->start, &start) ||
	    (layout->length &&
	     (!object_search(whole, layout->length, &length) || length.type->kind != DATA_INTEGER)))
		return false;

	const struct term *count = layout->length ? word_of(length)
						  : term_constant(&whole.type->inspection->arena,
								  count_in_tag(whole.type));

	*sequence = (struct sequence){ start.type->target, object_target(start).location,
				       within_capacity(whole, layout->capacity, count, count),
				       layout->is_text };
	if (layout->is_text)
		sequence->element = data_type_char(whole.type->inspection);
	else if (has_tag(whole.type, "Vec<")) /* its pointer may be to bytes */
		sequence->element = whole.type->parameter;
	else if (layout == &go_slice)
		sequence->is_text = !strcmp(sequence->element->name ?: "", "uint8");
	return sequence->element;
}

static bool take_by_layout(struct object whole, struct sequence *sequence)
{
	enum language language = entry_language(&whole.type->entry);

	if (language == LANGUAGE_GO) {
		uint64_t kind = entry_number(&whole.type->entry, DW_AT_go_kind, 0);

		return (kind == GO_STRING || kind == GO_SLICE) &&
		       take_counted(whole, kind == GO_STRING ? &go_string : &go_slice, sequence);
	}
	for (const struct layout *layout = language == LANGUAGE_RUST ? rust_layouts : cxx_layouts;
	     layout->tag; layout++) {
		if (has_tag(whole.type, layout->tag) && take_counted(whole, layout, sequence))
			return true;
	}
	return false;
}

/* clang leaves out libstdc++'s string or its parts, but its layout is that library's ABI. */
static bool is_std_string(struct data_type *type)
{
	uint64_t size = 16 + 2ULL * type->inspection->word_size;

	if (!type->tag || !starts_with(type->tag, STD_STRING))
		return false;
	if (!type->size && starts_with(dwarf_type_path(type), "::std::__cxx11::"))
		type->size = size;
	return type->size == size;
}

static bool take_std_string(struct object whole, struct sequence *sequence)
{
	struct inspection *inspection = whole.type->inspection;
	unsigned int word = inspection->word_size;

	*sequence = (struct sequence){
		data_type_char(inspection),
		location_follow(&inspection->arena, whole.location, word),
		location_read(&inspection->arena, whole.location, 8ULL * word, 8 * word), true
	};
	return true;
}

/* Its lowest bit says that the text is on the heap. A short one follows a byte with its length. */
static bool take_libcxx_string(struct object whole, struct sequence *sequence)
{
	struct inspection *inspection = whole.type->inspection;
	struct arena *arena = &inspection->arena;
	struct object heap, start, length;

	/* Another ABI has the pointer first. */
	if (!has_tag(whole.type, "basic_string<char,") || !object_search(whole, "__l", &heap) ||
	    !object_member(heap, "__data_", &start) || !object_member(heap, "__size_", &length) ||
	    !strcmp(heap.type->members->name ?: "", "__data_"))
		return false;

	const struct term *first = location_read(arena, heap.location, 0, 8);
	const struct term *is_long = term_apply(arena, ARITH_AND, first, 1);
	const struct term *own_text =
		term_apply(arena, ARITH_ADD, location_address(heap.location), 1);
	const struct term *own_length =
		term_checked(arena, term_apply(arena, ARITH_BELOW, first, 2 * heap.type->size),
			     term_apply(arena, ARITH_SHIFT_RIGHT, first, 1));

	*sequence = (struct sequence){
		data_type_char(inspection),
		location_in_memory(arena, term_select(arena, is_long, word_of(start), own_text)),
		term_select(arena, is_long, word_of(length), own_length), true
	};
	return true;
}

/* A declaration has no size, but a definition elsewhere may. */
static uint64_t size_of(struct data_type *type)
{
	return is_std_string(type) || type->size ? type->size : data_type_fill(type)->size;
}

/* By libstdc++'s name, or by libc++'s. */
static bool find_either(struct object whole, const char *one, const char *other,
			struct object *member)
{
	return object_search(whole, one, member) || object_search(whole, other, member);
}

static bool take_std_vector(struct object whole, struct sequence *sequence)
{
	struct arena *arena = &whole.type->inspection->arena;
	struct object start, end;

	if (!find_either(whole, "_M_start", "__begin_", &start) ||
	    !find_either(whole, "_M_finish", "__end_", &end) || start.type->kind != DATA_POINTER ||
	    !size_of(start.type->target))
		return false;

	uint64_t size = start.type->target->size;
	const struct term *last = word_of(end);
	const struct term *bytes = term_binary(arena, ARITH_SUBTRACT, last, word_of(start));
	const struct term *count = term_apply(arena, ARITH_DIVIDE, bytes, size);
	const struct term *is_whole = term_binary(arena, ARITH_EQUAL, bytes,
						  term_apply(arena, ARITH_MULTIPLY, count, size));

	*sequence = (struct sequence){ start.type->target, object_target(start).location,
				       within_capacity(whole, "_M_end_of_storage", last,
						       term_checked(arena, is_whole, count)) };
	return true;
}

/* libstdc++ has the last word and the bits that are used of it; libc++ has a count. */
static bool take_bits(struct object whole, struct sequence *sequence)
{
	struct inspection *inspection = whole.type->inspection;
	struct arena *arena = &inspection->arena;
	struct object start, end, bits;

	if (!find_either(whole, "_M_p", "__begin_", &start) || start.type->kind != DATA_POINTER)
		return false;
	*sequence = (struct sequence){ data_type_new(inspection, DATA_BOOL, 1),
				       object_target(start).location, .is_bits = true };
	sequence->element->name = "bool";
	if (object_member(whole, "__size_", &bits)) {
		sequence->count = word_of(bits);
		return true;
	}
	if (!object_search(whole, "_M_finish", &end) || !object_search(end, "_M_offset", &bits) ||
	    !object_search(end, "_M_p", &end))
		return false;

	const struct term *bytes = term_binary(arena, ARITH_SUBTRACT, word_of(end), word_of(start));

	sequence->count = within_capacity(whole, "_M_end_of_storage", word_of(end),
					  term_binary(arena, ARITH_ADD, object_number(bits),
						      term_apply(arena, ARITH_MULTIPLY, bytes, 8)));
	return true;
}

/* A std::array of no elements has some other member in their place. */
static bool is_empty_array(const struct data_type *type)
{
	return has_tag(type, "array<") && !count_in_tag(type) &&
	       starts_with(dwarf_type_path(type), "::std::");
}

static bool take_sequence(struct object whole, struct sequence *sequence)
{
	struct data_type *type = whole.type;
	struct arena *arena = &type->inspection->arena;

	if (is_std_string(type))
		return take_std_string(whole, sequence);
	if (has_tag(type, "vector<bool,"))
		return take_bits(whole, sequence);
	if (has_tag(type, "vector<"))
		return take_std_vector(whole, sequence);
	if (is_empty_array(type)) {
		const struct term *zero = term_constant(arena, 0);

		*sequence = (struct sequence){ data_type_fill(type)->parameter,
					       location_in_memory(arena, zero), zero };
		return sequence->element;
	}
	return take_by_layout(whole, sequence) || take_libcxx_string(whole, sequence);
}

bool object_sequence(struct object whole, struct sequence *sequence)
{
	struct inspection *inspection = whole.type->inspection;
	struct arena *arena = &inspection->arena;

	if (whole.type->kind != DATA_STRUCT || !whole.type->entry.addr ||
	    !take_sequence(whole, sequence))
		return false;

	const struct term *is_possible =
		term_apply(arena, ARITH_BELOW, sequence->count, COUNT_LIMIT(inspection->word_size));

	sequence->count = term_checked(arena, is_possible, sequence->count);
	sequence->is_text |= sequence->element->is_char;
	return size_of(sequence->element);
}

struct object sequence_element(const struct sequence *sequence, const struct term *index)
{
	struct arena *arena = &sequence->element->inspection->arena;
	const struct term *offset =
		sequence->is_bits
			? term_apply(arena, ARITH_SHIFT_RIGHT, index, 3)
			: term_apply(arena, ARITH_MULTIPLY, index, sequence->element->size);
	struct location location = location_moved(arena, sequence->start, offset);

	if (sequence->is_bits) {
		const struct term *bits =
			term_binary(arena, ARITH_SHIFT_RIGHT, location_read(arena, location, 0, 8),
				    term_apply(arena, ARITH_AND, index, 7));

		location = location_of_value(arena, term_apply(arena, ARITH_AND, bits, 1));
	}
	return (struct object){ sequence->element, location };
}

struct object sequence_checked_element(const struct sequence *sequence, const struct term *index)
{
	struct arena *arena = &sequence->element->inspection->arena;

	return sequence_element(
		sequence,
		term_checked(arena, term_binary(arena, ARITH_BELOW, index, sequence->count),
			     index));
}

bool object_optional(struct object whole, struct object *value, const struct term **is_set)
{
	struct object flag;

	if (!has_tag(whole.type, "optional<") ||
	    !find_either(whole, "_M_engaged", "__engaged_", &flag) ||
	    !find_either(whole, "_M_value", "__val_", value))
		return false;
	*is_set = object_number(flag);
	return true;
}

bool object_inner_array(struct object whole, struct object *array)
{
	return has_tag(whole.type, "array<") && count_in_tag(whole.type) &&
	       find_either(whole, "_M_elems", "__elems_", array) && array->type->kind == DATA_ARRAY;
}

/* libstdc++ keeps it in a tuple, after a deleter that may have pointers too. */
static bool find_owned(struct object whole, struct object *pointer)
{
	object_search(whole, "_Head_base<0", &whole);
	return object_search(whole, NULL, pointer);
}

bool object_content(struct object whole, struct object *content)
{
	struct arena *arena = &whole.type->inspection->arena;
	struct sequence sequence;
	const struct term *is_set;

	if (object_sequence(whole, &sequence)) {
		*content = sequence_checked_element(&sequence, term_constant(arena, 0));
	} else if (object_optional(whole, content, &is_set)) {
		*content =
			object_if(*content, is_set, term_load(arena, term_constant(arena, 0), 1));
	} else if (object_inner_array(whole, content)) {
		content->type = content->type->target;
	} else if ((has_tag(whole.type, "unique_ptr<") && find_owned(whole, content)) ||
		   (has_tag(whole.type, "shared_ptr<") &&
		    (find_pointer(whole, "_M_ptr", content) ||
		     find_pointer(whole, "__ptr_", content)))) {
		*content = object_target(*content);
	} else {
		return false;
	}
	return true;
}

bool is_rust_reference(const struct data_type *type)
{
	return type->kind == DATA_POINTER && type->name &&
	       (type->name[0] == '&' || starts_with(type->name, "alloc::boxed::Box<"));
}

bool is_container(struct data_type *type)
{
	struct object whole = { type }, inner;
	struct sequence sequence;
	const struct term *is_set;

	return type->kind == DATA_STRUCT &&
	       (object_sequence(whole, &sequence) || object_optional(whole, &inner, &is_set) ||
		data_type_fill(type)->variant_count);
}

bool leads_to_container(struct data_type *type)
{
	while (is_rust_reference(type) && is_rust_reference(type->target))
		type = type->target;
	if (type->kind == DATA_POINTER || type->kind == DATA_REFERENCE)
		type = type->target;
	return is_container(type);
}
