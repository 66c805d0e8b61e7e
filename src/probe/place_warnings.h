/* What the user must know about a probe's places, in words that stay few for a glob. */
#pragma once

#include "probe/place.h"

enum caveat_kind {
	CAVEAT_OTHER_CODE, /* the function is not quite what was named */
	CAVEAT_INLINED,	   /* some calls have no such place */
	CAVEAT_COUNT_OFF,
	CAVEAT_KIND_COUNT
};

/* Zero it first. */
struct caveats {
	struct caveat {
		enum caveat_kind kind;
		size_t place; /* its index */
		char *function;
		char *text;
	} * items;
	size_t count;
};

/* About the last of the places. It takes over the text, which may be NULL. */
void caveats_add(struct caveats *caveats, const struct places *places, enum caveat_kind kind,
		 const char *function, char *text);

/* `name` is what the sites stand for. Each doubt also gets a line in the place's `doubts`. */
void caveats_add_doubts(struct caveats *caveats, struct places *places, struct binary *binary,
			const char *name, const struct sites *sites);

/* Gives the places their warnings, and frees the caveats. */
void caveats_finish(struct caveats *caveats, struct places *places, const struct spec *spec);
