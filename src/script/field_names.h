/* The names that a tracepoint's print format gives to the values of its fields. */
#pragma once

#include "event/point.h"

struct named_field {
	const char *field;
	const char *delimiter; /* of flags; NULL if each value has one name */
	struct value_name *names;
	size_t name_count;
};

struct named_fields {
	struct named_field *all;
	size_t count;
	struct tep_event *format; /* which the names are in */
};

/* The texts last until it is freed, or the point is. */
struct named_fields named_fields_of(const struct point *point);
void named_fields_free(struct named_fields *fields);
