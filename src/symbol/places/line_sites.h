/* Chooses sites in one subprogram so that each run of a line passes exactly one. */
#pragma once

#include "symbol/places/body.h"

struct line_query {
	const char *file;
	int line;
	const struct function *only;   /* the line must belong to it; or NULL */
	const struct function *except; /* its part of the line is seen to elsewhere */
};

void add_body_line_sites(struct sites *sites, struct body *body, const struct line_query *query);
