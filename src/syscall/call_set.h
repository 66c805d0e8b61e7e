/* Sets of system calls, as strace's -e trace= spells them. */
#pragma once

#include "abi/fetch.h"
#include "base/error.h"

struct call_set {
	bool has[ABI_COUNT][CALL_SLOTS];
};

void call_set_fill(struct call_set *set, bool value);

/* Takes [!]ITEM,... where an item is [?]{NAME|NUMBER|%CLASS|/REGEX|all|none}[@64|@32]. */
bool call_set_parse(struct call_set *set, const char *text, struct error *error);
