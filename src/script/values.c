#include "script/values.h"

struct script_value copied_text(struct arena *arena, const char *text, size_t size)
{
	return bytes_value(SCRIPT_TEXT, arena_copy(arena, text, size), size);
}

void collect(struct collection *collection, const char *key, struct script_value member)
{
	struct script_value *added = arena_allocate(collection->arena, 1, sizeof(*added));

	*added = member;
	added->key = key;
	added->next = NULL;
	*(collection->last ? &collection->last->next : &collection->value.first) = added;
	collection->last = added;
	collection->value.size++;
}
