/* rustc passes a value by the form of its layout. That is worked out again here from its type. */
#pragma once

#include "symbol/types/data_type.h"

enum rust_form {
	RUST_UNKNOWN,
	RUST_EMPTY,
	RUST_SCALAR,
	RUST_PAIR, /* of scalars */
	RUST_MEMORY,
};

struct rust_scalar {
	uint64_t offset;
	uint64_t size;
	bool is_float;
	bool is_signed;
	bool is_pointer;
	bool is_flag; /* 0 or 1, so only the lowest bit of its register counts */
};

struct rust_layout {
	enum rust_form form;
	struct rust_scalar scalars[2];
};

struct rust_rules {
	long release;	     /* 63 for 1.63 */
	bool has_c_newtypes; /* a struct of one scalar is #[repr(C)], which nothing records */
};

struct rust_layout rust_layout_of(struct data_type *type, struct rust_rules rules);
