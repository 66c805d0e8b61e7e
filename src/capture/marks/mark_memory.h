/*
 * Maps the memory that a program writes its marks to. The program can change any byte of it at any
 * time, so a value is read once and then checked. All of this is for one thread.
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "abi/mark.h"
#include "abi/mark_buffer.h"
#include "base/error.h"

#define READ_SHARED(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)

struct mark_memory {
	struct spoor_buffer *shared;
	u32 chunk_count;
	volatile bool damaged;
};

/* Sets errno if it fails: EINVAL if the memory is not what spoor/trace.h makes. */
struct mark_memory *mark_memory_map(const struct mark_request *request);

/* Whether programs must keep a descriptor open for that. */
bool mark_memory_needs_descriptor(void);

/*
 * Lets the program write, to at most `limit` bytes, for as long as this thread lives. Returns 0, or
 * else the owner that the buffer has already.
 */
u32 mark_memory_claim(struct mark_memory *memory, u64 limit);

/* Makes the program stop. What it has written can still be read. */
void mark_memory_leave(struct mark_memory *memory);

/* Gives the pages back too, though the program may have them mapped. */
void mark_memory_free(struct mark_memory *memory);

/* Returns NULL if there is no such chunk. */
static inline const struct spoor_chunk *mark_memory_chunk(const struct mark_memory *memory,
							  u32 index)
{
	if (index < SPOOR_FIRST_CHUNK || index >= memory->chunk_count)
		return NULL;
	return (const void *)((const char *)memory->shared + (size_t)index * SPOOR_CHUNK_SIZE);
}

static inline void clear_shared_bit(uint32_t *words, u32 index)
{
	__atomic_fetch_and(&words[index / 32], ~(1U << index % 32), __ATOMIC_RELEASE);
}
