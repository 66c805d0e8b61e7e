#include "event/definitions.h"

#include <stdlib.h>

#include "base/memory.h"
#include "event/descriptor_path.h"
#include "event/tracepoint.h"

static void free_definition(void *value)
{
	for (struct definition *definition = value, *next; definition; definition = next) {
		next = definition->replaced;
		point_free(definition->point);
		free(definition->path);
		free(definition);
	}
}

static char *path_of_file(const struct definition *file)
{
	const struct descriptor_info *info = (const void *)file->bytes;
	struct buffer path = { 0 };

	if (file->size < sizeof(*info))
		return NULL;
	if (!(info->flags & DESCRIPTOR_NAMED))
		buffer_add_text(&path, "...");
	if (add_descriptor_path(&path, info, file->size))
		buffer_add_text(&path, " (deleted)");
	return (char *)buffer_text(&path);
}

/* Roughly, with what readers make of it. */
static u64 weight_of(const struct definition *definition, enum definition_kind kind)
{
	return definition ? definition->size + (kind == DEFINE_POINT ? 2048 : 96) : 0;
}

void definitions_take(struct definitions *definitions, const struct definition_record *record)
{
	if (record->head.flags >= DEFINITION_KIND_COUNT)
		return;

	struct hash_map *map = &definitions->of_kind[record->head.flags];
	struct definition *old = hash_map_find(map, record->id);

	if (old && old->size == record->size && !memcmp(old->bytes, record + 1, record->size))
		return;

	struct definition *definition = allocate(1, sizeof(*definition) + record->size + 1);

	definition->size = record->size;
	memcpy(definition->bytes, record + 1, record->size);
	definitions->size += weight_of(definition, record->head.flags);
	hash_map_put(map, record->id, definition);
	if (record->head.flags == DEFINE_POINT) {
		definition->point = point_parse(definition->bytes, definition->size);
		definition->replaced = old;
		return;
	}
	if (record->head.flags == DEFINE_FILE)
		definition->path = path_of_file(definition);
	definitions->size -= weight_of(old, record->head.flags);
	free_definition(old);
}

const struct point *definitions_prepare_point(struct definitions *definitions, u32 id)
{
	const struct definition *definition = definitions_find(definitions, DEFINE_POINT, id);
	struct point *point = definition ? definition->point : NULL;

	if (point && !point->is_compiled)
		tracepoint_compile(point);
	return point;
}

u64 unix_time_of(const struct definitions *definitions, s64 first_offset, u64 time)
{
	size_t low = 0, high = definitions ? definitions->of_kind[DEFINE_CLOCK].count : 0;
	s64 offset = first_offset;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct definition *found =
			definitions_find(definitions, DEFINE_CLOCK, middle);
		struct clock_change change = { UINT64_MAX };

		if (found && found->size >= sizeof(change))
			memcpy(&change, found->bytes, sizeof(change));
		if (change.time > time) {
			high = middle;
		} else {
			offset = change.realtime_offset;
			low = middle + 1;
		}
	}
	return time + offset;
}

void definitions_free(struct definitions *definitions)
{
	for (int kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
		hash_map_free_with(&definitions->of_kind[kind], free_definition);
}
