#include "base/heap.h"

#include <stdbool.h>
#include <sys/param.h>

#include "base/memory.h"

static bool precedes(const struct heap_entry *a, const struct heap_entry *b)
{
	return a->key != b->key ? a->key < b->key : a->order < b->order;
}

void heap_push(struct heap *heap, struct heap_entry entry)
{
	size_t place = heap->count;

	APPEND(heap->entries, heap->count, entry);
	for (; place && precedes(&entry, &heap->entries[(place - 1) / 2]); place = (place - 1) / 2)
		heap->entries[place] = heap->entries[(place - 1) / 2];
	heap->entries[place] = entry;
}

static void replace_top(struct heap *heap, struct heap_entry entry)
{
	struct heap_entry *entries = heap->entries;
	size_t place = 0;

	for (size_t child; (child = 2 * place + 1) < heap->count; place = child) {
		child += child + 1 < heap->count && precedes(&entries[child + 1], &entries[child]);
		if (!precedes(&entries[child], &entry))
			break;
		entries[place] = entries[child];
	}
	entries[place] = entry;
}

void heap_pop(struct heap *heap)
{
	heap->count--;
	replace_top(heap, heap->entries[heap->count]);
}

void heap_change_top(struct heap *heap, uint64_t key)
{
	replace_top(heap, (struct heap_entry){ key, heap->entries->order, heap->entries->value });
}

uint64_t heap_second_key(const struct heap *heap)
{
	uint64_t key = UINT64_MAX;

	for (size_t i = 1; i <= 2 && i < heap->count; i++)
		key = MIN(key, heap->entries[i].key);
	return key;
}
