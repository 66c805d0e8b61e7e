/* The fields of an event as its handler gets them. Each has one type, whatever its contents. */
#pragma once

#include "output/perf/perf_view.h"
#include "script/values.h"

enum script_field_kind {
	FIELD_OF_IP,
	FIELD_OF_CALLER,
	FIELD_OF_SIGNED,
	FIELD_OF_UNSIGNED,
	FIELD_OF_TEXT,
	FIELD_OF_BYTES,
	FIELD_OF_VALUE, /* a probe's, with its own type */
};

struct script_field {
	const char *name;
	char *parameter; /* the name, made valid and unique in both languages */
	enum script_field_kind kind;
	const struct point_field *field;
	u32 size; /* of an integer, as it was declared */
	bool is_address;
};

struct script_fields {
	struct script_field *all;
	size_t count;
};

struct script_fields script_fields_of(const struct perf_type *type);
void script_fields_free(struct script_fields *fields);

struct script_value field_value(struct arena *arena, const struct script_field *field,
				const struct perf_event *event);
