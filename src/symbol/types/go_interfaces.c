#include "symbol/types/go_interfaces.h"

#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "symbol/values/variables.h"

#define DW_AT_go_runtime_type 0x2904

/* In a type's descriptor, internal/abi.Type, after so many words. */
#define FLAGS_OFFSET(word) (2 * (word) + 4)
#define NAME_OFFSET(word) (4 * (word) + 8)
#define EXTRA_STAR 2

/* What these types' Error methods return. A member in braces is a string, or another error. */
static const struct {
	const char *type;
	const char *message; /* NULL if the value is an index into syscall.errors */
} errors[] = {
	{ "*errors.errorString", "{s}" },
	{ "*fmt.wrapError", "{msg}" },
	{ "*fmt.wrapErrors", "{msg}" },
	{ "syscall.Errno", NULL },
	{ "*io/fs.PathError", "{Op} {Path}: {Err}" },
	{ "*os.SyscallError", "{Syscall}: {Err}" },
	{ "*os.LinkError", "{Op} {Old} {New}: {Err}" },
	{ "*internal/poll.DeadlineExceededError", "i/o timeout" },
	{ "context.deadlineExceededError", "context deadline exceeded" },
};

struct go_types {
	const struct term *start, *end; /* of all descriptors */
	const struct term *errno_table;
	uint64_t errno_table_size;

	struct known_error {
		const struct term *descriptor; /* NULL if the program lacks the type */
		struct data_type *type;
	} errors[ARRAY_SIZE(errors)];
};

/* The linker describes all types in one unit. */
static void find_errors(struct go_types *types, struct data_type *any)
{
	struct inspection *inspection = any->inspection;
	Dwarf_Attribute attribute;
	Dwarf_Die unit, entry;
	Dwarf_Addr offset;

	if (!dwarf_diecu(&any->entry, &unit, NULL, NULL))
		return;
	FOR_EACH_CHILD (&entry, &unit) {
		const char *name = dwarf_diename(&entry) ?: "";

		for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
			if (strcmp(name, errors[i].type) != 0 ||
			    dwarf_formaddr(dwarf_attr(&entry, DW_AT_go_runtime_type, &attribute),
					   &offset) != 0 ||
			    !offset)
				continue;
			types->errors[i] =
				(struct known_error){ term_apply(&inspection->arena, ARITH_ADD,
								 types->start, offset),
						      dwarf_type_at(inspection, &entry) };
		}
	}
}

static const struct go_types *go_types_of(struct data_type *any)
{
	struct inspection *inspection = any->inspection;
	struct go_types *types = inspection->go_types;
	uint64_t size;

	if (types)
		return types;
	inspection->go_types = types = arena_allocate(&inspection->arena, 1, sizeof(*types));
	types->start = symbol_address(inspection, "runtime.types", &size);
	types->end = symbol_address(inspection, "runtime.etypes", &size);
	types->errno_table = symbol_address(inspection, "syscall.errors", &types->errno_table_size);
	find_errors(types, any);
	return types;
}

static const struct term *load_at(struct arena *arena, const struct term *address, uint64_t offset,
				  unsigned int size)
{
	return term_load(arena, term_apply(arena, ARITH_ADD, address, offset), size);
}

static bool is_interface(struct data_type *type, const char *tag)
{
	return type->kind == DATA_STRUCT && type->tag && !strcmp(type->tag, tag);
}

/* One with methods starts with a table, whose second word is the type. */
static const struct term *dynamic_type(struct object interface)
{
	struct arena *arena = &interface.type->inspection->arena;
	unsigned int word = interface.type->inspection->word_size;
	const struct term *first = location_read(arena, interface.location, 0, 8 * word);

	if (is_interface(interface.type, "runtime.eface"))
		return first;
	return term_select(arena, first, load_at(arena, first, word, word),
			   term_constant(arena, 0));
}

/*
 * A name is a byte of flags, a varint and the text. Its offset counts from the start of the
 * descriptors, so that of a plug-in's type, or of one made by reflect, is unreadable.
 */
static struct phrase type_name(struct data_type *any, const struct term *type)
{
	const struct go_types *types = go_types_of(any);
	struct arena *arena = &any->inspection->arena;
	unsigned int word = any->inspection->word_size;
	const struct term *is_own = term_binary(
		arena, ARITH_AND, term_binary(arena, ARITH_NOT_BELOW, type, types->start),
		term_binary(arena, ARITH_BELOW, type, types->end));
	const struct term *name = term_binary(
		arena, ARITH_ADD, types->start,
		term_checked(arena, is_own, load_at(arena, type, NAME_OFFSET(word), 4)));
	const struct term *low = load_at(arena, name, 1, 1), *high = load_at(arena, name, 2, 1);

	/* Before Go 1.17 the length had two bytes, the high one first. */
	const struct term *is_old = term_apply(arena, ARITH_EQUAL, low, 0);
	const struct term *is_long = term_apply(arena, ARITH_SHIFT_RIGHT, low, 7);
	const struct term *weight =
		term_binary(arena, ARITH_ADD, is_old, term_apply(arena, ARITH_AND, low, 0x80));
	const struct term *length =
		term_binary(arena, ARITH_ADD, term_apply(arena, ARITH_AND, low, 0x7f),
			    term_binary(arena, ARITH_MULTIPLY, high, weight));

	/* T shares the name of *T. */
	const struct term *star =
		term_apply(arena, ARITH_UNEQUAL,
			   term_apply(arena, ARITH_AND, load_at(arena, type, FLAGS_OFFSET(word), 1),
				      EXTRA_STAR),
			   0);
	const struct term *skipped =
		term_binary(arena, ARITH_ADD, star, term_binary(arena, ARITH_OR, is_old, is_long));

	return (struct phrase){
		.address = term_apply(arena, ARITH_ADD,
				      term_binary(arena, ARITH_ADD, name, skipped), 2),
		.length = term_binary(arena, ARITH_SUBTRACT, length, star),
	};
}

static void add_part(struct arena *arena, struct phrase *whole, struct phrase part)
{
	ARENA_APPEND(arena, whole->parts, whole->count, part);
}

static struct phrase errno_message(struct inspection *inspection, const struct term *is_errno,
				   const struct term *data)
{
	const struct go_types *types = inspection->go_types;
	struct arena *arena = &inspection->arena;
	unsigned int word = inspection->word_size;
	const struct term *number = term_load(arena, data, word), *no = term_constant(arena, 0);
	const struct term *entry =
		term_binary(arena, ARITH_ADD, types->errno_table,
			    term_apply(arena, ARITH_MULTIPLY, number, 2ULL * word));
	const struct term *length = load_at(arena, entry, word, word);
	const struct term *is_listed =
		term_apply(arena, ARITH_BELOW, number, types->errno_table_size / 2 / word);

	return (struct phrase){
		.address = term_load(arena, entry, word),
		.length = length,
		.condition = types->errno_table
				     ? term_select(arena, is_errno,
						   term_select(arena, is_listed, length, no), no)
				     : NULL,
	};
}

static struct phrase known_messages(struct object error, const struct term *type, bool is_inner);

/* An error in another that has no known message is <TYPE>. */
static struct phrase inner_message(struct object error)
{
	struct arena *arena = &error.type->inspection->arena;
	const struct term *type = dynamic_type(error);
	struct phrase choice = known_messages(error, type, true);
	struct phrase other = { .condition = term_constant(arena, true) };

	add_part(arena, &other, (struct phrase){ "<" });
	add_part(arena, &other, type_name(error.type, type));
	add_part(arena, &other, (struct phrase){ ">" });
	add_part(arena, &choice, other);
	return choice;
}

/* Returns false if the type is not as the pattern expects. */
static bool spell_out(const char *pattern, struct object value, bool is_inner, struct phrase *whole)
{
	struct arena *arena = &value.type->inspection->arena;
	struct sequence text;
	struct object member;

	for (size_t length; *pattern; pattern += length) {
		if (*pattern != '{') {
			length = MIN(strcspn(pattern, "{"), 8);
			add_part(arena, whole,
				 (struct phrase){ arena_copy(arena, pattern, length) });
			continue;
		}
		length = strcspn(pattern, "}") + 1;
		if (!data_type_has_members(value.type) ||
		    !object_member(value, arena_copy(arena, pattern + 1, length - 2), &member))
			return false;
		if (object_sequence(member, &text) && text.is_text)
			add_part(arena, whole,
				 (struct phrase){ NULL, location_address(text.start), text.count });
		else if (!is_inner && is_interface(member.type, "runtime.iface"))
			add_part(arena, whole, inner_message(member));
		else
			return false;
	}
	return true;
}

static struct phrase known_messages(struct object error, const struct term *type, bool is_inner)
{
	const struct go_types *types = go_types_of(error.type);
	struct inspection *inspection = error.type->inspection;
	struct arena *arena = &inspection->arena;
	unsigned int bits = 8 * inspection->word_size;
	const struct term *data = location_read(arena, error.location, bits, bits);
	struct phrase choice = { .subject = type };

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		const struct known_error *known = &types->errors[i];
		struct phrase message = { .condition = term_binary(arena, ARITH_EQUAL, type,
								   known->descriptor) };

		if (!message.condition)
			continue;

		/* The data word is the pointer, or else points to the value. */
		struct object value = { known->type->kind == DATA_POINTER ? known->type->target
									  : known->type,
					location_in_memory(arena, data) };

		if (!errors[i].message)
			message = errno_message(inspection, message.condition, data);
		else if (!spell_out(errors[i].message, value, is_inner, &message))
			continue;
		if (message.condition)
			add_part(arena, &choice, message);
	}
	return choice;
}

bool object_go_interface(struct object whole, struct go_interface *interface)
{
	struct arena *arena = &whole.type->inspection->arena;

	if (!is_interface(whole.type, "runtime.iface") &&
	    !is_interface(whole.type, "runtime.eface"))
		return false;

	const struct term *type = dynamic_type(whole);

	*interface = (struct go_interface){ type, type_name(whole.type, type),
					    !strcmp(whole.type->name, "error"),
					    term_constant(arena, false) };
	if (interface->is_error)
		interface->message = known_messages(whole, type, false);
	for (size_t i = 0; i < interface->message.count; i++)
		interface->has_message = term_binary(arena, ARITH_OR, interface->has_message,
						     interface->message.parts[i].condition);
	return true;
}
