/* Sets of system calls, as strace's -e trace= spells them. */
#pragma once

#include "abi/fetch.h"
#include "base/error.h"

struct call_set {
	bool has[ABI_COUNT][CALL_SLOTS];
};

void call_set_fill(struct call_set *set, bool value);

/* Whether the set has any of the slots from `first` up to `end`. */
bool call_set_has_any(const struct call_set *set, u32 first, u32 end);

/* Copies those slots from another set. */
void call_set_copy(struct call_set *set, const struct call_set *from, u32 first, u32 end);

/* Takes [!]ITEM,... where an item is [?]{NAME|NUMBER|%CLASS|/REGEX|all|none|uring}[@64|@32]. */
bool call_set_parse(struct call_set *set, const char *text, struct error *error);
