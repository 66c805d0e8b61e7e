/* Decides whether a program is to use the buffer that it has offered. */
#pragma once

#include "capture/marks/mark_memory.h"
#include "capture/marks/mark_modules.h"

/*
 * Both return MARKS_ENABLED once it is claimed, MARKS_ABSENT if no mark will be missed without it,
 * or else what is in the way.
 */

/* `other_session` is the address of one that the process has open already, or 0. */
enum marks_found mark_claim(struct mark_memory *memory, const struct mark_request *request,
			    u64 other_session);

/* The program may use at most `limit` bytes of it. */
enum marks_found mark_claim_v1(struct mark_memory *memory, const struct mark_request *request,
			       u64 limit);
