/* Where a page fault was. Each function takes an EVENT_FAULT. */
#pragma once

#include "event/event.h"

static inline const struct fault_record *fault_of(const struct event *event)
{
	return (const struct fault_record *)event->record;
}

/* The path of the mapped file, or NULL. */
const char *fault_file(const struct event *event);

/* "file", "heap", "stack", "anonymous", "special" or "unknown". */
const char *fault_region(const struct event *event);

/* The path, or else the region in brackets. */
const char *fault_place(const struct event *event);

/* "read", "write" or "execute". NULL unless it is timed, as only its start tells. */
const char *fault_access(const struct event *event);
