#include "event/faults.h"

#define NAMED(name)                \
	{                          \
		name, "[" name "]" \
	}

static const char *const regions[REGION_COUNT][2] = {
	[REGION_UNKNOWN] = NAMED("unknown"),	 [REGION_FILE] = NAMED("file"),
	[REGION_ANONYMOUS] = NAMED("anonymous"), [REGION_HEAP] = NAMED("heap"),
	[REGION_STACK] = NAMED("stack"),	 [REGION_SPECIAL] = NAMED("special"),
};

const char *fault_file(const struct event *event)
{
	const struct definition *file =
		definitions_find(event->definitions, DEFINE_FILE, fault_of(event)->file);

	return file ? file->path : NULL;
}

const char *fault_region(const struct event *event)
{
	return regions[fault_of(event)->region][0];
}

const char *fault_place(const struct event *event)
{
	return fault_file(event) ?: regions[fault_of(event)->region][1];
}

const char *fault_access(const struct event *event)
{
	if (!(event->record->flags & FAULT_TIMED))
		return NULL;
	if (event->record->flags & FAULT_EXECUTE)
		return "execute";
	return event->record->flags & FAULT_WRITE ? "write" : "read";
}
