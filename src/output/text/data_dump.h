/* Hex dumps of what a call read or wrote, for -e read= and -e write=. */
#pragma once

#include "base/buffer.h"
#include "event/event.h"
#include "query/number_set.h"

void add_data_dump(struct buffer *buffer, const struct call *call, const struct number_set *reads,
		   const struct number_set *writes);
