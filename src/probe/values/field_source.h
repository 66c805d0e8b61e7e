/* Where one field gets its contents at one site, and the steps that fetch them. */
#pragma once

#include "probe/syntax/cast.h"
#include "probe/values/shape.h"
#include "probe/values/value_scope.h"

enum source_kind {
	SOURCE_NONE,	 /* the site has nothing of that name */
	SOURCE_MISMATCH, /* what it has is not of the field's type */
	SOURCE_SHAPE,
	SOURCE_OBJECT, /* the bytes at `location` */
	SOURCE_CAST,   /* `number`, by `cast` */
	SOURCE_COMM,
};

struct field_source {
	enum source_kind kind;
	const struct value_type *type; /* NULL if the cast gives that */
	const struct shape *shape;
	struct location location;
	const struct term *number;
	struct cast cast;
};

/* `cast` may be NULL, and has passed misfit_of(). Returns false if the value cannot be shown. */
bool field_source_of(struct field_source *source, struct meaning meaning, const struct cast *cast,
		     struct shape_limits limits);

/* The same for a buffer, whose length is an integer. */
void field_source_of_buffer(struct field_source *source, struct meaning meaning,
			    const struct cast *cast, struct meaning length);

/* Makes the source of a narrower integer fill a wider one. */
void field_source_widen(struct field_source *source, struct arena *arena);

/* In probe/values/field_steps.c. */
void add_field_steps(struct point_plan *plan, const struct point_field *field,
		     const struct field_source *source, const struct value_scope *scope);
