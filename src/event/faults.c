#include "event/faults.h"

#include <stdlib.h>

#include "event/descriptor_path.h"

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
	struct definition *file =
		definitions_find(event->definitions, DEFINE_FILE, fault_of(event)->file);

	if (!file || file->size < sizeof(struct descriptor_info))
		return NULL;
	if (!file->parsed) {
		const struct descriptor_info *info = (const void *)file->bytes;
		struct buffer path = { 0 };

		if (!(info->flags & DESCRIPTOR_NAMED))
			buffer_add_text(&path, "...");
		if (add_descriptor_path(&path, info, file->size))
			buffer_add_text(&path, " (deleted)");
		file->parsed = (char *)buffer_text(&path);
		file->release = free;
	}
	return file->parsed;
}

const char *fault_region(const struct event *event)
{
	return regions[fault_of(event)->region][0];
}

const char *fault_place(const struct event *event)
{
	return fault_file(event) ?: regions[fault_of(event)->region][1];
}
