#include "symbol/types/containers.h"

#include "base/memory.h"
#include "base/text.h"

#define DW_AT_go_kind 0x2900
#define GO_SLICE 23
#define GO_STRING 24

#define STD_STRING "basic_string<char, std::char_traits<char>, std::allocator<"

/* The names of a container's members, at any depth. */
struct layout {
	const char *tag; /* or its start, up to a bracket or a comma */
	const char *start;
	const char *length;
	bool is_text;
	const char *capacity;
};

static const struct layout cxx_layouts[] = {
	{ "basic_string<char,", "_M_p", "_M_string_length", true },
	{ "basic_string_view<char,", "_M_str", "_M_len", true },
	{ "span<", "_M_ptr", "_M_extent_value" },
	{ "initializer_list<", "_M_array", "_M_len" },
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

static const struct layout *layout_of(struct data_type *type)
{
	enum language language = entry_language(&type->entry);

	if (language == LANGUAGE_GO) {
		uint64_t kind = entry_number(&type->entry, DW_AT_go_kind, 0);

		return kind == GO_STRING ? &go_string : kind == GO_SLICE ? &go_slice : NULL;
	}

	const struct layout *layout = language == LANGUAGE_RUST ? rust_layouts : cxx_layouts;

	while (layout->tag && !has_tag(type, layout->tag))
		layout++;
	return layout->tag ? layout : NULL;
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

static bool take_counted(struct object whole, const struct layout *layout,
			 struct sequence *sequence)
{
	struct object start, length;

	if ((!strcmp(layout->start, "ptr") && !has_raw_vec(whole)) ||
	    !find_pointer(whole, layout->start, &start) ||
	    !object_search(whole, layout->length, &length) || length.type->kind != DATA_INTEGER)
		return false;

	const struct term *count = word_of(length);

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

/* A declaration has no size, but a definition elsewhere may. */
static uint64_t size_of(struct data_type *type)
{
	return is_std_string(type) || type->size ? type->size : data_type_fill(type)->size;
}

static bool take_std_vector(struct object whole, struct sequence *sequence)
{
	struct inspection *inspection = whole.type->inspection;
	struct arena *arena = &inspection->arena;
	struct object start, end, bits;

	if (!object_search(whole, "_M_start", &start) || !object_search(whole, "_M_finish", &end))
		return false;

	bool is_bits = data_type_has_members(end.type) && object_member(end, "_M_offset", &bits) &&
		       object_member(start, "_M_p", &start) && object_member(end, "_M_p", &end);

	if (start.type->kind != DATA_POINTER || !size_of(start.type->target))
		return false;

	const struct term *first = word_of(start), *last = word_of(end);
	const struct term *bytes = term_binary(arena, ARITH_SUBTRACT, last, first);

	*sequence =
		(struct sequence){ start.type->target, location_in_memory(arena, first),
				   term_apply(arena, ARITH_DIVIDE, bytes, start.type->target->size),
				   .is_bits = is_bits };
	if (is_bits) {
		sequence->element = data_type_new(inspection, DATA_BOOL, 1);
		sequence->element->name = "bool";
		sequence->count = term_binary(arena, ARITH_ADD, object_number(bits),
					      term_apply(arena, ARITH_MULTIPLY, bytes, 8));
	}
	sequence->count = within_capacity(
		whole, "_M_end_of_storage", last,
		term_checked(arena, term_binary(arena, ARITH_NOT_BELOW, last, first),
			     sequence->count));
	return true;
}

bool object_sequence(struct object whole, struct sequence *sequence)
{
	struct data_type *type = whole.type;

	if (type->kind != DATA_STRUCT || !type->entry.addr)
		return false;

	const struct layout *layout = layout_of(type);

	if (!(is_std_string(type)	 ? take_std_string(whole, sequence)
	      : has_tag(type, "vector<") ? take_std_vector(whole, sequence)
					 : layout && take_counted(whole, layout, sequence)))
		return false;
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

	if (!has_tag(whole.type, "optional<") || !object_search(whole, "_M_engaged", &flag) ||
	    !object_search(whole, "_M_value", value))
		return false;
	*is_set = object_number(flag);
	return true;
}

bool object_inner_array(struct object whole, struct object *array)
{
	return has_tag(whole.type, "array<") && object_member(whole, "_M_elems", array) &&
	       array->type->kind == DATA_ARRAY;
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
		   (has_tag(whole.type, "shared_ptr<") && find_pointer(whole, "_M_ptr", content))) {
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
