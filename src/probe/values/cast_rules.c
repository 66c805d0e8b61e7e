#include "probe/values/cast_rules.h"

#include "base/text.h"
#include "symbol/types/containers.h"

#define VECTOR_REGISTER_SIZE 16
#define OWN_BYTES "write +0(&VALUE):TYPE for the bytes at its address"
#define ANY_BYTES "write +0(POINTER):TYPE to read it all the same"

static const struct misfit fits;

static bool is_aggregate(const struct data_type *type)
{
	return type->kind == DATA_ARRAY || data_type_has_members(type);
}

static bool is_in_register(struct meaning meaning, bool is_vector)
{
	const struct part *part = meaning.object.location.parts;

	return meaning.untyped && meaning.object.location.count && part->kind == PART_VALUE &&
	       is_vector ==
		       (part->term->op == TERM_REGISTER && part->term->constant >= FIRST_VECTOR);
}

/* Through a pointer to a container, and through Rust's references, a cast means what is behind. */
static struct object behind_references(struct object object)
{
	while (is_rust_reference(object.type) &&
	       (is_aggregate(object.type->target) || is_rust_reference(object.type->target)))
		object = object_target(object);
	if (object.type->kind == DATA_POINTER && is_container(object.type->target))
		object = object_target(object);
	object_inner_array(object, &object);
	return object;
}

struct cast_memory cast_memory_of(struct meaning meaning)
{
	struct object object = behind_references(meaning.object);
	struct arena *arena = &object.type->inspection->arena;
	struct data_type *type = object.type;
	struct sequence sequence;

	if (meaning.addressed)
		return (struct cast_memory){ object.location };
	if (is_in_register(meaning, true))
		return (struct cast_memory){ object.location, .size = VECTOR_REGISTER_SIZE };
	if (object_sequence(object, &sequence) && !sequence.is_bits)
		return (struct cast_memory){ sequence.start, sequence.element, .is_sequence = true,
					     .length = term_apply(arena, ARITH_MULTIPLY,
								  sequence.count,
								  sequence.element->size) };
	/* A last member of one element is the old way to write a flexible array. */
	if (type->kind == DATA_ARRAY)
		return (struct cast_memory){ object.location, type->target,
					     type->count > 1 ? type->size : 0 };
	if (data_type_has_members(type) || type->size > 8)
		return (struct cast_memory){ object.location, type, data_type_fill(type)->size };
	if (type->kind == DATA_POINTER)
		return (struct cast_memory){ object_target(object).location,
					     type->target->kind == DATA_VOID ? NULL : type->target,
					     .is_pointed_to = true };
	return (struct cast_memory){ location_in_memory(arena, object_number(object)),
				     .is_pointed_to = true };
}

static bool is_byte(const struct data_type *type)
{
	return type->size == 1 && (type->kind == DATA_INTEGER || type->kind == DATA_ENUM);
}

/* Bytes, or something that starts with an array of them, or that is not described. */
static bool starts_with_text(struct data_type *type)
{
	for (int depth = 0; depth < NESTING_LIMIT && is_aggregate(type); depth++) {
		if (type->kind == DATA_ARRAY)
			return is_byte(type->target);
		if (!data_type_fill(type)->member_count)
			return !type->variant_count && (!depth || type->incomplete);
		if (type->members->bit_offset)
			return false;
		type = type->members->type;
		if (!is_aggregate(type))
			return false;
	}
	return is_byte(type);
}

/* Or may: the bytes of such a struct are seldom what it stands for. */
static bool holds_pointers(struct data_type *type, int *budget)
{
	if (--*budget < 0 || type->kind == DATA_POINTER || type->kind == DATA_REFERENCE)
		return true;
	if (type->kind == DATA_ARRAY)
		return holds_pointers(type->target, budget);
	for (size_t i = 0; i < data_type_fill(type)->member_count; i++) {
		if (holds_pointers(type->members[i].type, budget))
			return true;
	}
	return type->incomplete;
}

static struct misfit string_misfit(const struct cast *cast, struct cast_memory memory,
				   u32 word_size)
{
	const char *hint = memory.is_pointed_to ? ANY_BYTES : OWN_BYTES;
	struct data_type *type = memory.type;

	if (!type)
		return memory.size ? (struct misfit){ "a vector register holds no string" } : fits;
	if (!cast->count)
		return starts_with_text(type) && (is_byte(type) || !memory.is_sequence)
			       ? fits
			       : (struct misfit){ "a string is made of bytes",
						  memory.is_sequence ? "leave the type out"
								     : hint };
	if (type->size != word_size || (type->kind != DATA_POINTER && type->kind != DATA_INTEGER))
		return (struct misfit){ "an array of strings is made of pointers", hint };
	if (type->kind == DATA_POINTER && type->target->kind != DATA_VOID &&
	    !starts_with_text(type->target))
		return (struct misfit){ "a string is made of bytes", hint };
	return fits;
}

static struct misfit memory_misfit(const struct cast *cast, struct meaning meaning)
{
	struct cast_memory memory = cast_memory_of(meaning);
	struct object object = behind_references(meaning.object);
	u32 word_size = object.type->inspection->word_size;
	bool is_string = cast->kind == VALUE_STRING && !cast->is_buffer;
	bool is_address = !cast->count && cast->kind != VALUE_STRING;
	u64 size = (is_string || cast->kind == VALUE_POINTER ? word_size : cast->size) *
		   (u64)(cast->count ?: 1);

	if (memory.is_sequence && cast->count)
		return (struct misfit){ "a container has its own length and type of element",
					"leave the type out, or write &VALUE[0]:TYPE" };
	if (memory.is_sequence ? is_address : is_container(object.type))
		return (struct misfit){ "a container's own bytes are not what it holds",
					"leave the type out, or name a part" };
	if (data_type_has_members(object.type) && !memory.is_sequence &&
	    (!is_string || cast->count) && holds_pointers(object.type, &(int){ 1000 }))
		return (struct misfit){
			"this struct holds pointers, and its bytes may not be what is meant",
			OWN_BYTES
		};
	if (cast->is_buffer)
		return memory.size && !memory.type
			       ? (struct misfit){ "a vector register has no address" }
			       : fits;
	if (memory.size && (cast->count || is_address) && size > memory.size)
		return (struct misfit){ "the type takes more bytes than the value has", OWN_BYTES };
	if (is_address && memory.type && data_type_has_members(memory.type) &&
	    data_type_fill(memory.type)->size && memory.type->size != size)
		return (struct misfit){ "this struct is not an address of that size",
					"name the member that is" };
	return is_string ? string_misfit(cast, memory, word_size) : fits;
}

/* A struct or an array can stand for one number, as atomic_t does. */
static struct misfit aggregate_misfit(const struct cast *cast, struct data_type *type)
{
	if (is_container(type))
		return (struct misfit){ "a container's own bytes are not what it holds",
					"leave the type out, or name a part" };
	if (type->kind == DATA_ARRAY && cast->kind == VALUE_POINTER)
		return (struct misfit){ "an array is not a pointer",
					"write &VALUE for its address" };
	/* A header starts with a number. An array of up to one element may be flexible. */
	if (type->kind == DATA_ARRAY && is_byte(type->target) &&
	    (type->count <= 1 || cast->size <= type->size))
		return fits;
	if (cast->size && cast->size != data_type_fill(type)->size)
		return (struct misfit){ "the type and the value differ in size",
					"name a part, or write +0(&VALUE):TYPE" };
	return fits;
}

static struct misfit word_misfit(const struct cast *cast, struct meaning meaning,
				 const struct node *node)
{
	const struct inspection *inspection = meaning.object.type->inspection;
	u32 size = meaning.object.type->size;

	if (is_in_register(meaning, true))
		return cast_takes_address(cast) ? memory_misfit(cast, meaning) : fits;
	if (cast->kind != VALUE_FLOAT || cast->count)
		return cast_misfit(cast, VALUE_INTEGER, size, inspection->word_size);
	if (node->kind == NODE_SPECIAL && !starts_with(node->word.text, "stack") &&
	    is_in_register(meaning, false))
		return (struct misfit){
			"floating-point numbers are passed in other registers than words are",
			"name the vector register, as in %xmm0:f64, or on arm64 %v0:f64"
		};
	if (cast->size > size && !location_address(meaning.object.location))
		return cast_misfit(cast, VALUE_INTEGER, size, inspection->word_size);
	return fits;
}

struct misfit misfit_of(const struct cast *given, struct meaning meaning, const struct node *node)
{
	struct data_type *type = meaning.object.type;
	u32 word_size = type->inspection->word_size;
	struct cast cast = cast_for_word(*given, word_size);
	bool takes_memory = cast_takes_address(&cast) ||
			    (cast.kind == VALUE_IPV4 && type->kind == DATA_POINTER);

	if (meaning.is_comm)
		return cast.kind == VALUE_STRING && !cast.count && !cast.is_buffer
			       ? fits
			       : (struct misfit){ "$comm is a string" };
	if (meaning.addressed)
		return fits;
	if (meaning.untyped)
		return word_misfit(&cast, meaning, node);
	if (!cast.size && (data_type_fill(type)->size < 1 || type->size > 8) && !is_container(type))
		return (struct misfit){ "this needs a type with a width, such as u32" };
	if (is_aggregate(type))
		return takes_memory ? memory_misfit(&cast, meaning) : aggregate_misfit(&cast, type);
	if (type->kind == DATA_OPAQUE || type->kind == DATA_FUNCTION || type->kind == DATA_VOID)
		return (struct misfit){ "spoor does not know this type's bytes",
					"write +0(&VALUE):TYPE" };

	struct misfit misfit = cast_misfit(&cast,
					   type->kind == DATA_FLOAT	? VALUE_FLOAT
					   : type->kind == DATA_POINTER ? VALUE_POINTER
									: VALUE_INTEGER,
					   type->size, word_size);

	return misfit.reason || !takes_memory ? misfit : memory_misfit(&cast, meaning);
}
