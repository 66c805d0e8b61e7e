/* The fields that a probe's arguments ask for, with $params and $vars spelt out. */
#pragma once

#include "probe/syntax/cast.h"
#include "probe/values/value_scope.h"

struct wanted_field {
	const char *name;
	const struct spec_argument *argument;
	const struct node *node;
	const struct cast *cast; /* or NULL */
	bool implied;		 /* by $params or $vars: `node` is just a variable's name */
};

struct field_list {
	struct wanted_field *items;
	size_t count;
};

/* All of it is in the arena of the scopes' inspection. */
bool field_list_of(struct field_list *list, struct value_scope *scopes, size_t scope_count,
		   struct error *error);
