/* Where one field gets its contents at one site, and the steps that fetch them. */
#pragma once

#include "probe/syntax/cast.h"
#include "probe/values/shape.h"
#include "probe/values/value_scope.h"

enum source_kind {
	SOURCE_NONE,	 /* the site has nothing of that name */
	SOURCE_MISMATCH, /* what it has is not of the field's type */
	SOURCE_OBJECT,	 /* `location`, by `shape` */
	SOURCE_CAST,	 /* `number`, by `cast` */
	SOURCE_COMM,
};

struct field_source {
	enum source_kind kind;
	struct shape shape; /* without a type if the cast gives that */
	struct location location;
	const struct term *number;
	struct cast cast;
};

/* `cast` may be NULL. Fails if the value cannot be shown. */
bool field_source_of(struct field_source *source, struct meaning meaning, const struct cast *cast,
		     u32 size_limit, struct error *error);

/* Makes the source of a narrower integer fill a wider one. */
void field_source_widen(struct field_source *source, struct arena *arena);

/* In probe/values/field_steps.c. */
void add_field_steps(struct point_plan *plan, const struct point_field *field,
		     const struct field_source *source, const struct value_scope *scope);
