/* Where a USDT probe's semaphore is, and whether it can be set. */
#pragma once

#include "probe/sites.h"

/* Makes the breakpoint count the one at this address. Returns why it may stay unset, or NULL. */
const char *count_semaphore(struct breakpoint *breakpoint, const struct binary *binary,
			    uint64_t address);
