/* Compares the types of shapes, and gives them to a point. */
#pragma once

#include "event/point.h"

bool same_value_type(const struct value_type *a, const struct value_type *b);

/* Adds a type and its parts to the point. */
const struct value_type *add_value_type(struct point *point, const struct value_type *type);

/* A base class's members move up, unless a name would then occur twice. Else this names it. */
void name_clashing_bases(const struct value_type *whole, struct value_member *members);
