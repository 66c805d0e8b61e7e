/* A program's types, the same whether DWARF or BTF describes them. */
#pragma once

#include "symbol/values/inspection.h"

struct btf;

enum data_kind {
	DATA_VOID,
	DATA_INTEGER,
	DATA_BOOL,
	DATA_ENUM,
	DATA_FLOAT,
	DATA_POINTER,
	DATA_REFERENCE,
	DATA_ARRAY,
	DATA_STRUCT,
	DATA_UNION,
	DATA_FUNCTION,
	DATA_OPAQUE, /* one that is not understood */
};

struct data_member {
	const char *name; /* NULL for an anonymous struct or union, and for a base class */
	struct data_type *type;
	uint64_t bit_offset;
	uint32_t bit_size; /* 0 unless it is a bit field */
	bool is_base;
	uint32_t virtual_slot; /* a virtual base's offset is this far below the vtable */
};

/* One case of a Rust enum. One without a number is what all other numbers mean. */
struct variant {
	struct data_member member;
	bool numbered;
	uint64_t number;
};

struct enumerator {
	const char *name;
	uint64_t value;
};

/* Typedefs and qualifiers are folded in. */
struct data_type {
	enum data_kind kind;
	uint64_t size;		  /* 0 if unknown */
	const char *name;	  /* "size_t", "struct addr"; NULL for a plain pointer or array */
	const char *tag;	  /* a struct's own name, whatever typedef leads to it; or NULL */
	struct data_type *target; /* of a pointer, reference or array; a function's result */
	uint64_t count;		  /* of an array's elements; 0 if unknown */

	bool is_signed;
	bool is_char; /* plain char */
	bool is_const;
	bool is_big_endian;
	bool is_vector;
	bool is_quad; /* a float of 16 bytes that is not x87's */

	/* The rest is known after data_type_fill(). */
	bool incomplete;   /* it is only declared, or has variants */
	bool by_reference; /* a class that calls pass by a hidden pointer */
	bool may_be_by_reference;
	struct data_member *members;
	size_t member_count;
	struct enumerator *enumerators;
	size_t enumerator_count;
	struct variant *variants;
	size_t variant_count;
	struct data_member discriminant; /* without a type if only one variant can occur */
	struct data_type *parameter;	 /* a template's first, or NULL */

	void (*fill)(struct data_type *type);
	struct inspection *inspection;
	Dwarf_Die entry;
	const struct btf *btf;
	uint32_t id;
};

/* The type of a variable, a member or a function's result. */
struct data_type *dwarf_type_of(struct inspection *inspection, Dwarf_Die *entry);
struct data_type *dwarf_type_at(struct inspection *inspection,
				Dwarf_Die *entry); /* its own entry */
struct data_type *btf_type_of(struct inspection *inspection, const struct btf *btf, uint32_t id);

/* A struct, union, class, enum or typedef; or NULL. `unit` is searched first, and may be NULL. */
struct data_type *dwarf_type_named(struct inspection *inspection, Dwarf_Die *unit,
				   const char *name);
struct data_type *btf_type_named(struct inspection *inspection, const struct btf *btf,
				 const char *name);

/* A struct's tag after its namespaces, as in "::std::pair<int, int>"; or just the tag. */
const char *dwarf_type_path(const struct data_type *type);

struct data_type *data_type_new(struct inspection *inspection, enum data_kind kind, uint64_t size);
struct data_type *data_type_char(struct inspection *inspection);
struct data_type *data_type_pointer(struct inspection *inspection, struct data_type *target);
struct data_type *data_type_array(struct inspection *inspection, struct data_type *element,
				  uint64_t count);
void data_type_alias(struct data_type *type, const char *name);

/* Reads the members or the enumerators, which may take a search for the definition. */
struct data_type *data_type_fill(struct data_type *type);

/* As in C: "char tag[8]". `name` may be "". */
const char *data_type_declare(const struct data_type *type, const char *name);

static inline bool data_type_has_members(const struct data_type *type)
{
	return type->kind == DATA_STRUCT || type->kind == DATA_UNION;
}

static inline bool data_type_is_integral(const struct data_type *type)
{
	return type->kind == DATA_INTEGER || type->kind == DATA_BOOL || type->kind == DATA_ENUM;
}
