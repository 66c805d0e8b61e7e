/* One comparison of a filter, as parsed, and the steps for it. */
#pragma once

#include "probe/plan/filter_subject.h"
#include "probe/syntax/spec.h"

enum relation {
	COMPARE_EQUAL,
	COMPARE_UNEQUAL,
	COMPARE_AT_MOST,
	COMPARE_AT_LEAST,
	COMPARE_LESS,
	COMPARE_MORE,
	COMPARE_BITS,
	COMPARE_GLOB,
};

struct comparison {
	struct filter_subject subject;
	enum relation relation;
	const char *literal;
	bool quoted;

	/* For errors: the filter, and where each part is in it. */
	const char *text;
	struct spec_word subject_word, relation_word, literal_word;
};

/* Adds steps that set the variable `result`. */
bool comparison_compile(struct point_plan *plan, struct comparison *comparison,
			struct operand result, struct error *error);
