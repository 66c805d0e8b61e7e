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
	union {
		char *bytes;
		u32 *owner;
		struct spoor_buffer *shared;
		struct v1_buffer *v1;
	};
	u32 chunk_count;
	bool is_v1;
	volatile bool damaged;
};

/* Sets errno if it fails: EINVAL if the memory is not what spoor/trace.h makes. */
struct mark_memory *mark_memory_map(const struct mark_request *request);

/* Whether programs must keep a descriptor open for that. */
bool mark_memory_needs_descriptor(void);

/*
 * Lets the program write for as long as this thread lives. Returns 0, or else the owner that the
 * buffer has already.
 */
u32 mark_memory_claim(struct mark_memory *memory);

/* In place of that: makes the program unmap it. */
void mark_memory_refuse(struct mark_memory *memory);

/* Before a claim of version 1: keeps the program to the first `limit` bytes. */
void mark_memory_bound(struct mark_memory *memory, u64 limit);

/* Makes the program stop. What it has written can still be read. */
void mark_memory_leave(struct mark_memory *memory);

/* Gives the pages back too, though the program may have them mapped. */
void mark_memory_free(struct mark_memory *memory);

/* Returns NULL if there is no such chunk. */
static inline const struct spoor_chunk *mark_memory_chunk(const struct mark_memory *memory,
							  u32 index)
{
	if (index < (memory->is_v1 ? V1_FIRST_CHUNK : 1) || index >= memory->chunk_count)
		return NULL;
	return (const void *)(memory->bytes + (size_t)index * SPOOR_CHUNK_SIZE);
}

static inline void clear_shared_bit(uint32_t *words, u32 index)
{
	__atomic_fetch_and(&words[index / 32], ~(1U << index % 32), __ATOMIC_RELEASE);
}

static inline void mark_memory_free_chunk(struct mark_memory *memory, u32 index)
{
	clear_shared_bit(memory->is_v1 ? memory->v1->chunks_taken : &memory->shared->chunks_taken,
			 index);
}
