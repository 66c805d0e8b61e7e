/* Writes a value as its type says: one recursion through pointers, scalars and structs. */
#include "syscall/decode_internal.h"

static void decode_array(struct decoder *d, const struct type *type, u64 address,
			 struct byte_range range, u64 count)
{
	size_t size = type->inner->size;
	u64 shown = elements_shown(type, &d->limits);
	u64 outer_budget = d->budget;
	size_t least = type->options & TYPE_PADDED ? 1 : size;

	d->budget = type->parameters[0] ? evaluate(d, type->parameters[0]) : outer_budget;
	write_begin(d->out, GROUP_ARRAY);
	for (u64 i = 0; i < count; i++) {
		u64 place = address ? address + i * size : 0;

		if (i * size + least > range.size &&
		    (range.rest != ABSENT_BY_CHOICE || i < shown)) {
			write_more(d->out, place, range.rest);
			break;
		}
		if (i >= shown) {
			write_more(d->out, place, ABSENT_BY_CHOICE);
			break;
		}
		decode_value(d, (struct value){ type->inner, place, range.bytes + i * size,
						MIN(size, range.size - i * size) });
	}
	write_end(d->out);
	if (type->parameters[0])
		d->budget = outer_budget;
}

static void decode_bitset(struct decoder *d, const struct type *type, struct byte_range range,
			  u64 count)
{
	write_begin(d->out, GROUP_SET);
	for (u64 bit = 0; bit < MIN(count, 8 * range.size); bit++) {
		if (range.bytes[bit / 8] >> bit % 8 & 1)
			decode_number(d, type->inner, bit);
	}
	if (count > 8 * range.size)
		write_more(d->out, 0, range.rest);
	write_end(d->out);
}

/* Chars, arrays and bit sets, from a range that may be shorter than they are. */
static void decode_sequence(struct decoder *d, const struct type *type, u64 address,
			    struct byte_range range, u64 length)
{
	if (type->kind == KIND_CHARS)
		decode_chars(d, type, range, length);
	else if (type->kind == KIND_ARRAY)
		decode_array(d, type, address, range, length);
	else
		decode_bitset(d, type, range, length);
}

static void count_list(struct decoder *d, const struct type *type, u64 address)
{
	struct value element;
	u64 count = 0;

	while (value_number(
		element = value_in_memory(d, type->inner, address + count * type->inner->size)))
		count++;
	write_address(d->out, address, ABSENT_BY_CHOICE);
	write_comment(d->out, "%llu var%s%s", count, count == 1 ? "" : "s",
		      element.size		     ? ""
		      : d->rest == ABSENT_UNREADABLE ? ", unterminated"
						     : ", cut short");
}

static void decode_list(struct decoder *d, const struct type *type, u64 address)
{
	u64 shown = elements_shown(type, &d->limits);

	if (!value_in_memory(d, type->inner, address).size)
		return write_address(d->out, address, d->rest);
	if (type->options & TYPE_COUNTED && !d->limits.verbose)
		return count_list(d, type, address);

	write_begin(d->out, GROUP_ARRAY);
	for (u64 i = 0;; i++, address += type->inner->size) {
		struct value element = value_in_memory(d, type->inner, address);

		if (element.size && !value_number(element))
			break;
		if (!element.size || i >= shown) {
			write_more(d->out, address, element.size ? ABSENT_BY_CHOICE : d->rest);
			break;
		}
		decode_value(d, element);
	}
	write_end(d->out);
}

/* The bytes that a plan copies of a type, and how few of them are still worth showing. */
struct extent {
	u64 wanted;
	u64 least;
};

static struct extent extent_of(struct decoder *d, const struct type *type, u64 length)
{
	u64 size;

	switch (type->kind) {
	case KIND_CHARS:
		size = MIN(length, chars_shown(type, &d->limits) + 1);
		return (struct extent){ size, size };
	case KIND_ARRAY:
		size = MIN(length, elements_shown(type, &d->limits) + 1) * type->inner->size;
		return (struct extent){ size, MIN(size, type->inner->size) };
	case KIND_BITSET:
		size = (MIN(length, UINT32_MAX) + 7) / 8;
		return (struct extent){ size, size };
	case KIND_CHAIN:
	case KIND_SIZED:
		size = type->parameters[0] ? evaluate(d, type->parameters[0]) : length;
		return (struct extent){ length, MIN(size, length) };
	default:
		return (struct extent){ type->size, type->size };
	}
}

static __attribute__((noinline)) void decode_pointer(struct decoder *d, const struct type *type,
						     u64 address)
{
	const struct type *pointee = type->inner;
	const struct type *captured = type_captured(pointee);

	/* Even for NULL, as a length may draw on its array's budget. */
	u64 length = captured->length ? evaluate(d, captured->length) : UINT64_MAX;

	if (!address || (d->limits.shallow && captured->kind != KIND_CHARS &&
			 (captured->kind != KIND_ARRAY || length)))
		return write_address(d->out, address, ABSENT_BY_CHOICE);
	if (captured->kind == KIND_LIST)
		return decode_list(d, captured, address);

	u64 end;

	if (captured->kind == KIND_ARRAY &&
	    (__builtin_mul_overflow(length, captured->inner->size, &end) ||
	     __builtin_add_overflow(end, address, &end)))
		return write_address(d->out, address, ABSENT_UNREADABLE);

	struct extent extent = extent_of(d, captured, length);
	struct byte_range range = captured->kind == KIND_CHARS && captured->options & TYPE_NUL
					  ? pieces_string(d->memory, address, extent.wanted)
					  : pieces_memory(d->memory, address, extent.wanted);

	/* What the capture limit cut is shown as far as it goes; what ran into a hole is not. */
	if (range.rest != ABSENT_BY_CHOICE && range.size < extent.least &&
	    (range.rest == ABSENT_UNREADABLE || !range.size || captured->size))
		return write_address(d->out, address, range.rest);

	if (pointee->kind == KIND_CHARS || pointee->kind == KIND_ARRAY ||
	    pointee->kind == KIND_BITSET)
		return decode_sequence(d, pointee, address, range, length);

	bool brackets = pointee->options & TYPE_SCALAR && !(type->options & TYPE_BARE);

	if (brackets)
		write_begin(d->out, GROUP_POINTEE);
	d->rest = range.rest;
	decode_value(d, (struct value){ pointee, address, range.bytes, range.size });
	if (brackets)
		write_end(d->out);
	if (range.rest == ABSENT_UNCAPTURED)
		write_cut_short(d->out);
}

static void decode_enum(struct decoder *d, const struct type *type, u64 number)
{
	const char *name = enum_name(type, number);

	if (!name && type->inner)
		return decode_number(d, type->inner, number);
	if (type->format != NUMBER_SIGNED)
		number = extend(number, type->size, false);
	write_constant(d->out,
		       (struct constant){ number, type->format, name, type->names->unknown });
}

static void decode_flags(struct decoder *d, const struct type *type, u64 number)
{
	struct flags flags;

	flags_split(type, number, &flags);
	write_flags(d->out, &flags);
}

/* A part that is zero is left out, unless it is an enum's, or nothing else would be shown. */
static void decode_join(struct decoder *d, const struct type *type, u64 number)
{
	bool shown = false;

	write_begin(d->out, GROUP_OR);
	for (const struct member *part = type->members; part->kind != MEMBER_END; part++) {
		u64 bits = number & evaluate(d, part->expression);

		if (bits || part->type->kind == KIND_ENUM || (!number && !shown)) {
			decode_number(d, part->type, bits);
			shown = true;
		}
	}
	write_end(d->out);
}

static void decode_shifted(struct decoder *d, const struct type *type, u64 number)
{
	u64 shift = evaluate(d, type->length);
	u64 value = number >> (shift & 63);

	if (d->out->constants == CONSTANTS_NAMED)
		return write_wordf(d->out, "%llu<<%s", value, type->label);
	write_wordf(d->out, "%llu<<%llu", value, shift);
	if (d->out->constants == CONSTANTS_BOTH)
		write_comment(d->out, "%s", type->label);
}

void decode_scalar(struct decoder *d, const struct type *type, u64 number)
{
	switch (type->kind) {
	case KIND_NUMBER:
		return write_number(d->out, number, type->format);
	case KIND_ADDRESS:
		return write_address(d->out, number, ABSENT_BY_CHOICE);
	case KIND_DESCRIPTOR:
		return decode_descriptor(d, type, (int)number);
	case KIND_PID:
		return decode_task_id(d, type, (int)number);
	case KIND_ENUM:
		return decode_enum(d, type, number);
	case KIND_FLAGS:
		return decode_flags(d, type, number);
	case KIND_JOIN:
		return decode_join(d, type, number);
	case KIND_SHIFTED:
		return decode_shifted(d, type, number);
	case KIND_SWAPPED:
		return decode_number(d, type->inner,
				     __builtin_bswap64(number) >> (64 - 8 * type->size));
	default:
		return decode_pointer(d, type, number);
	}
}

bool walk_branch(struct decoder *d, const struct member *member, const struct value *whole,
		 member_action *action)
{
	return walk(d, chosen_branch(d, member), whole, action);
}

/* The same bytes as d->memory has them: all that the value was given, or none. */
static struct value value_from_memory(struct decoder *d, struct value value)
{
	struct byte_range range = pieces_memory(d->memory, value.address, value.size);

	d->rest = range.rest;
	value.bytes = range.bytes;
	value.size = range.size == value.size ? range.size : 0;
	return value;
}

void decode_member_from(struct decoder *d, const struct member *member, const struct value *whole,
			struct pieces *memory)
{
	struct pieces *outer = d->memory;

	d->memory = memory;
	d->member = member;
	if (member->expression) {
		decode_number(d, member->type, evaluate(d, member->expression));
	} else {
		struct value value = value_part(*whole, member->type, member->offset,
						member->type->size ?: SIZE_MAX);
		bool is_past_end = !value.size && member->options & MEMBER_ZEROED;

		if (memory != outer && value.address && !is_past_end)
			value = value_from_memory(d, value);
		if (value.size || !member->type->size || is_past_end)
			decode_value(d, value);
		else
			write_address(d->out, value.address, ABSENT_UNCAPTURED);
	}
	d->memory = outer;
}

static bool is_written(struct decoder *d, const struct member *member)
{
	struct pieces *outer = d->memory;

	d->memory = &d->at_exit;

	bool written = member->when ? evaluate(d, member->when) : call_succeeded(d);

	d->memory = outer;
	return written;
}

static void decode_output(struct decoder *d, const struct member *member, const struct value *whole)
{
	if (is_written(d, member) || type_captured(member->type)->kind != KIND_POINTER)
		return decode_member_from(d, member, whole, &d->at_exit);

	u64 address =
		member->expression ? evaluate(d, member->expression) : address_in(member, whole);

	write_address(d->out, address, ABSENT_BY_CHOICE);
}

/* Whether a pointer's target was shown at entry, so that there is something to compare with. */
static bool was_followed(struct decoder *d, const struct type *pointer, u64 address)
{
	size_t size = pointer->inner->size;

	return address && !d->limits.shallow &&
	       pieces_memory(&d->at_entry, address, size).size == size;
}

void decode_change(struct decoder *d, const struct member *member, const struct value *whole)
{
	if (member->type->kind == KIND_CUSTOM)
		return decode_member_from(d, member, whole, &d->at_exit);
	if (!is_written(d, member))
		return;
	if (member->type->kind == KIND_POINTER && !member->expression &&
	    !was_followed(d, member->type, address_in(member, whole)))
		return;
	write_changed(d->out);
	decode_member_from(d, member, whole, &d->at_exit);
}

static bool is_zero(struct decoder *d, const struct member *member, const struct value *whole)
{
	if (member->expression)
		return !evaluate(d, member->expression);

	struct value value =
		value_part(*whole, member->type, member->offset, member->type->size ?: SIZE_MAX);

	if (member->direction == DIRECTION_IN && value.address) {
		struct byte_range old = pieces_memory(&d->at_entry, value.address, value.size);

		return old.size == value.size && is_all_zero(old.bytes, old.size);
	}
	return is_all_zero(value.bytes, value.size);
}

bool decode_unusual_member(struct decoder *d, const struct member *member,
			   const struct value *whole)
{
	if (member->kind == MEMBER_MORE)
		write_more(d->out, 0, ABSENT_BY_CHOICE);
	if (member->kind != MEMBER_VALUE || member->options & MEMBER_HIDDEN ||
	    !is_present(member, whole) ||
	    (member->options & MEMBER_NONZERO && is_zero(d, member, whole)))
		return true;

	/* A struct without braces lends its members to this one. */
	if (member->type->kind != KIND_STRUCT || !(member->type->options & TYPE_BARE))
		name_member(d, member);
	if (member->direction == DIRECTION_OUT) {
		decode_output(d, member, whole);
		return true;
	}
	decode_member_from(d, member, whole,
			   member->direction == DIRECTION_INHERITED ? d->memory : &d->at_entry);
	if (member->direction == DIRECTION_BOTH && member->type->kind != KIND_CUSTOM)
		decode_change(d, member, whole);
	return true;
}

void decode_members(struct decoder *d, struct value value)
{
	while (value.type->kind != KIND_STRUCT)
		value.type = value.type->inner;
	walk_struct(d, value, decode_member);
}

void decode_field(struct decoder *d, struct value value, const char *name)
{
	struct scope scope = { d->scope, d->memory, value };
	struct value field = value_field(value, name);

	if (!field.size)
		return;
	d->scope = &scope;
	write_field(d->out, name);
	decode_value(d, field);
	d->scope = scope.outer;
}

static inline void decode_struct(struct decoder *d, struct value value)
{
	if (value.type->options & TYPE_BARE)
		return walk_struct(d, value, decode_member);
	write_begin_labelled(d->out, value.type->label ? GROUP_CALL : GROUP_STRUCT,
			     value.type->label);
	walk_struct(d, value, decode_member);
	write_end(d->out);
}

static inline void decode_changed(struct decoder *d, struct value value)
{
	struct pieces *memory = d->memory;

	value.type = value.type->inner;
	d->memory = &d->at_entry;

	struct value old = value_from_memory(d, value);

	if (old.size && value_number(old) != value_number(value)) {
		decode_value(d, old);
		write_changed(d->out);
	}
	d->memory = memory;
	decode_value(d, value);
}

static inline void decode_custom(struct decoder *d, struct value value)
{
	const struct type *type = value.type;

	for (size_t i = 0; i < CUSTOM_PARAMETER_LIMIT; i++)
		d->parameters[i] = type->parameters[i] ? evaluate(d, type->parameters[i]) : 0;
	value.type = type->inner;
	type->decoder(d, value);
}

static inline void decode_embedded_sequence(struct decoder *d, struct value value)
{
	const struct type *type = value.type;
	u64 unit = type->kind == KIND_ARRAY ? type->inner->size : 1;
	u64 padding = type->options & TYPE_PADDED ? unit - 1 : 0;
	u64 room = type->kind == KIND_BITSET ? 8 * value.size : (value.size + padding) / unit;
	u64 length = type->length ? MIN(evaluate(d, type->length), room) : room;

	decode_sequence(d, type, value.address,
			(struct byte_range){ value.bytes, value.size, ABSENT_BY_CHOICE }, length);
}

void decode_unpacked(struct decoder *d, const struct type *type, u64 address, const u8 *bytes,
		     size_t size)
{
	struct value value = { type, address, bytes, size };

	switch (type->kind) {
	case KIND_STRUCT:
		return decode_struct(d, value);
	case KIND_SIZED:
		value.size = MIN(value.size, evaluate(d, value.type->length));
		value.type = value.type->inner;
		return decode_value(d, value);
	case KIND_CHAIN:
	case KIND_LINKED:
		return decode_bytes(d, value.bytes, value.size, STRING_HEX);
	case KIND_CHARS:
	case KIND_ARRAY:
	case KIND_BITSET:
		return decode_embedded_sequence(d, value);
	case KIND_CHANGED:
		return decode_changed(d, value);
	case KIND_CUSTOM:
		return decode_custom(d, value);
	case KIND_WRAPPER:
		write_begin_labelled(d->out, GROUP_WRAPPER, value.type->label);
		value.type = value.type->inner;
		decode_value(d, value);
		return write_end(d->out);
	default:
		return decode_scalar(d, value.type, value_number(value));
	}
}

void decode_number(struct decoder *d, const struct type *type, u64 number)
{
	decode_value(d, (struct value){ type, 0, (const u8 *)&number,
					MIN(type->size ?: sizeof(number), sizeof(number)) });
}
