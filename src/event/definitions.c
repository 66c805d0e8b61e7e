#include "event/definitions.h"

#include <stdlib.h>

#include "base/memory.h"

void add_definition(struct buffer *batch, enum definition_kind kind, u32 id, const void *bytes,
		    size_t size)
{
	struct definition_record record = {
		{ sizeof(record) + RECORD_ALIGN(size), RECORD_DEFINITION, kind }, id, size
	};

	buffer_add(batch, &record, sizeof(record));
	buffer_add(batch, bytes, size);
	buffer_repeat(batch, 0, RECORD_ALIGN(size) - size);
}

static void free_definition(struct definition *definition)
{
	if (definition && definition->release)
		definition->release(definition->parsed);
	free(definition);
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
	definitions->size +=
		weight_of(definition, record->head.flags) - weight_of(old, record->head.flags);
	hash_map_put(map, record->id, definition);
	free_definition(old);
}

void definitions_free(struct definitions *definitions)
{
	for (int kind = 0; kind < DEFINITION_KIND_COUNT; kind++) {
		struct hash_map *map = &definitions->of_kind[kind];
		size_t position = 0;

		for (struct definition *next; (next = hash_map_next(map, &position));)
			free_definition(next);
		hash_map_free(map);
	}
}
