/* Reading captured values, and the expressions over them. */
#include <string.h>
#include <sys/param.h>

#include "abi/descriptor.h"
#include "syscall/decode_internal.h"

bool is_all_zero(const u8 *bytes, size_t size)
{
	return !size || (!*bytes && !memcmp(bytes, bytes + 1, size - 1));
}

static const struct member *find_member(const struct member *member, const char *name)
{
	for (; member && member->kind != MEMBER_END; member++) {
		if (member->kind == MEMBER_VALUE && !member->expression &&
		    !strcmp(member->name, name))
			return member;

		const struct member *found =
			find_member(member->then, name) ?: find_member(member->otherwise, name);

		for (u32 i = 0; !found && i < member->arm_count; i++)
			found = find_member(member->arms[i].members, name);
		if (found)
			return found;
	}
	return NULL;
}

struct value value_field(struct value value, const char *name)
{
	const struct type *type = value.type;

	while (type && type->kind != KIND_STRUCT)
		type = type->inner;

	const struct member *member = type ? find_member(type->members, name) : NULL;

	if (!member)
		return value_part(value, NULL, 0, 0);

	size_t size = member->type->size ?: SIZE_MAX;

	if (member->type->options & TYPE_SCALAR && member->offset + size > value.size)
		size = 0;
	return value_part(value, member->type, member->offset, size);
}

struct value value_in_memory(struct decoder *d, const struct type *type, u64 address)
{
	struct byte_range range = pieces_memory(d->memory, address, type->size);

	d->rest = range.rest;
	return (struct value){ type, address, range.bytes,
			       range.size == type->size ? range.size : 0 };
}

const struct piece *decoder_piece(struct decoder *d, enum piece_kind kind, u64 key,
				  size_t least_size)
{
	const struct piece *piece = pieces_find(d->memory, kind, key);

	/* Not the other way round: by the exit, an input's number may belong to a new file. */
	if (!piece && d->memory == &d->at_exit)
		piece = pieces_find(&d->at_entry, kind, key);
	return piece && piece->size >= least_size ? piece : NULL;
}

const struct descriptor_info *descriptor_info(struct decoder *d, int number)
{
	const struct piece *piece =
		decoder_piece(d, PIECE_DESCRIPTOR, number, sizeof(struct descriptor_info));

	return piece ? piece_bytes(piece) : NULL;
}

static u64 read_memory(struct decoder *d, u64 address, const struct expression *expression)
{
	struct byte_range range = pieces_memory(d->memory, address, expression->size);

	return range.size == expression->size
		       ? read_number(range.bytes, range.size, expression->is_signed)
		       : 0;
}

static const struct scope *scope_of(const struct decoder *d, const struct expression *expression)
{
	const struct scope *scope = d->scope;

	for (unsigned int up = expression->up; up && scope; up--)
		scope = scope->outer;
	return scope;
}

static inline u64 read_field(struct decoder *d, const struct expression *expression)
{
	const struct scope *scope = scope_of(d, expression);

	if (!scope || expression->constant >= scope->value.size)
		return 0;
	if (expression->constant + expression->size > scope->value.size)
		return read_number(scope->value.bytes + expression->constant,
				   scope->value.size - expression->constant, false);
	if (scope->memory != d->memory && scope->value.address)
		return read_memory(d, scope->value.address + expression->constant, expression);
	return read_number(scope->value.bytes + expression->constant, expression->size,
			   expression->is_signed);
}

static bool test_memory(struct decoder *d, const struct expression *expression)
{
	u64 address = evaluate(d, expression->left);
	struct byte_range range = pieces_memory(d->memory, address, evaluate(d, expression->right));

	return address && !d->limits.shallow && range.rest != ABSENT_UNREADABLE &&
	       (expression->kind == EXPRESSION_READABLE || is_all_zero(range.bytes, range.size));
}

static u64 evaluate_at_entry(struct decoder *d, const struct expression *expression)
{
	struct pieces *memory = d->memory;

	d->memory = &d->at_entry;

	u64 result = evaluate(d, expression);

	d->memory = memory;
	return result;
}

static u64 take_from_budget(struct decoder *d, u64 wanted)
{
	u64 taken = MIN(wanted, d->budget);

	if (d->budget != UINT64_MAX)
		d->budget -= taken;
	return taken;
}

static __attribute__((noinline)) u64 evaluate_compound(struct decoder *d,
						       const struct expression *expression)
{
	switch (expression->kind) {
	case EXPRESSION_POINTEE:
		return read_memory(d, evaluate(d, expression->left), expression);
	case EXPRESSION_READABLE:
	case EXPRESSION_ZEROS:
		return test_memory(d, expression);
	case EXPRESSION_CALCULATE:
		return arithmetic(expression->op, evaluate(d, expression->left),
				  evaluate(d, expression->right));
	case EXPRESSION_OLD:
		return evaluate_at_entry(d, expression->left);
	case EXPRESSION_TAKE:
		return take_from_budget(d, evaluate(d, expression->left));
	case EXPRESSION_SOCKET: {
		const struct descriptor_info *info =
			descriptor_info(d, (int)evaluate(d, expression->left));

		return info ? (u64)info->family << 16 | info->protocol : 0;
	}
	case EXPRESSION_SIZE: {
		const struct scope *scope = scope_of(d, expression);

		return scope ? scope->value.size : 0;
	}
	case EXPRESSION_RESULT:
		return call_result(d);
	case EXPRESSION_OK:
		return call_succeeded(d);
	case EXPRESSION_SHALLOW:
		return d->limits.shallow;
	case EXPRESSION_STRING_LIMIT:
		return d->limits.string_limit;
	default:
		return d->call ? d->call->entry->stack_pointer : 0;
	}
}

/* The commonest kinds come first, and need no frame. */
u64 evaluate(struct decoder *d, const struct expression *expression)
{
	if (expression->kind == EXPRESSION_CONSTANT)
		return expression->constant;
	if (expression->kind == EXPRESSION_FIELD)
		return read_field(d, expression);
	if (expression->kind == EXPRESSION_VERBOSE)
		return d->limits.verbose;
	return evaluate_compound(d, expression);
}

const struct member *chosen_branch(struct decoder *d, const struct member *member)
{
	u64 key = evaluate(d, member->expression);
	size_t low = 0, high = member->arm_count;

	if (member->kind == MEMBER_IF && key)
		return member->then;
	while (low < high) {
		const struct arm *arm = &member->arms[low + (high - low) / 2];

		if (key < arm->low)
			high = arm - member->arms;
		else if (key > arm->high)
			low = arm - member->arms + 1;
		else
			return arm->members;
	}
	return member->otherwise;
}
