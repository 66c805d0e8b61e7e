/*
 * The expression in a probe's argument, parsed.
 *
 *   EXPRESSION = *EXPRESSION | &EXPRESSION | (TYPE *)EXPRESSION | PRIMARY [SUFFIX]...
 *   SUFFIX     = .MEMBER | ->MEMBER | [EXPRESSION]
 *   PRIMARY    = VARIABLE[@FILE] | $WORD | %REGISTER | @SYMBOL[+OFFSET] | @ADDRESS | \NUMBER |
 *                NUMBER | +OFFSET(EXPRESSION) | (EXPRESSION)
 */
#pragma once

#include "base/arena.h"
#include "probe/syntax/spec.h"

enum node_kind {
	NODE_VARIABLE,
	NODE_SPECIAL, /* $WORD */
	NODE_REGISTER,
	NODE_SYMBOL, /* without a name, `number` is an address */
	NODE_FILE_OFFSET,
	NODE_NUMBER,
	NODE_MEMBER,
	NODE_ELEMENT,
	NODE_TARGET,  /* *inner */
	NODE_ADDRESS, /* &inner */
	NODE_MEMORY,  /* +number(inner) */
	NODE_POINTER, /* (name *)inner, with `number` stars */
};

struct node {
	enum node_kind kind;
	struct spec_word word; /* the name without its sigil, or NULL; and what an error marks */
	const char *file;
	uint64_t number;
	const struct node *inner;
	const struct node *index;
};

const struct node *argument_parse(struct arena *arena, const struct spec *spec,
				  const struct spec_word *expression, struct error *error);
