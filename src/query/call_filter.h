/* Drops calls by their outcome, their duration, or the files that they touch. */
#pragma once

#include "query/call_judge.h"

/*
 * Returns `next` itself if nothing is to be dropped. Keeps the pointers. Once the limit on calls is
 * reached, flushing returns false.
 */
struct sink *call_filter_new(const struct call_filter_options *options, bool *limit_reached,
			     struct sink *next);
