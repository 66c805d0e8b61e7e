/* A priority queue with the least key on top. A zeroed heap is empty; free() takes `entries`. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct heap_entry {
	uint64_t key;
	uint64_t order; /* decides between equal keys */
	void *value;
};

struct heap {
	struct heap_entry *entries; /* the first is the top */
	size_t count;
};

void heap_push(struct heap *heap, struct heap_entry entry);
void heap_pop(struct heap *heap);

/* Gives the top another key, and moves it to its place. */
void heap_change_top(struct heap *heap, uint64_t key);

/* The least key below the top, or UINT64_MAX. */
uint64_t heap_second_key(const struct heap *heap);
