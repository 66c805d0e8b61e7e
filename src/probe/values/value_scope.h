/* What an argument's expression means at one site. */
#pragma once

#include <string.h>

#include "probe/syntax/argument.h"
#include "probe/values/values.h"
#include "symbol/types/members.h"
#include "symbol/values/variables.h"

struct value_scope {
	const struct value_request *request;
	struct inspection *inspection;
	const struct site *site; /* or NULL */
	struct variables variables;
	bool at_return;
	u8 goroutine_register; /* at the return of a Go function; else 0 */
	const char *warning;   /* or NULL */
};

/* The `number` of a $WORD that is a field by itself says how that is shown. */
enum word_use {
	USE_AS_OPERAND,
	USE_AS_DECLARED,
	USE_AS_FLOAT,
	USE_AS_DOUBLE,
	USE_AS_STRING,
};

struct meaning {
	struct object object;
	bool untyped;	/* a word for which the argument's :TYPE is all that is known */
	bool addressed; /* such a word in memory, where a string would be the memory itself */
	bool is_comm;
};

void value_scope_open(struct value_scope *scope, struct inspection *inspection,
		      const struct value_request *request, size_t site);

bool meaning_of(struct value_scope *scope, const struct node *node, struct meaning *meaning,
		struct error *error);

/* Takes a node without an inner one. With `typed`, $argN has its parameter's type. */
bool meaning_of_name(struct value_scope *scope, const struct node *node, bool typed,
		     struct meaning *meaning, struct error *error);

bool meaning_of_variable_name(struct value_scope *scope, const struct node *node,
			      struct meaning *meaning, struct error *error);

/*
 * In probe/values/kept_values.c. Takes a parameter's location at the site, and returns it; or at a
 * return, where to find what the entry has kept of it. `may_point`: it is a word of unknown type.
 */
struct location as_passed(struct value_scope *scope, struct object parameter, bool may_point);

struct meaning untyped_meaning(struct value_scope *scope, struct location location, uint64_t size);
struct meaning meaning_of_variable(struct value_scope *scope, struct variable *variable);

/* Each function of a glob has the values that it can have. */
static inline bool spec_is_glob(const struct spec *spec)
{
	return spec->function.text && !strstr(spec->function.text, "operator") &&
	       strcspn(spec->function.text, "*?[") < strcspn(spec->function.text, "(<");
}

/* Sets an error that says how to get what is missing, and returns false. */
bool lacks_description(struct value_scope *scope, const struct node *node, struct error *error);

#define NODE_FAIL(error, scope, node, hint, ...) \
	SPEC_FAIL(error, (scope)->request->spec, (node)->word, hint, __VA_ARGS__)

/* Finds PACKAGE.NAME, which has been parsed as a member. */
bool names_go_global(struct value_scope *scope, const struct node *node, struct meaning *meaning);
