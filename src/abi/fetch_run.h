/*
 * The interpreter of fetch plans, compiled both as BPF and as plain C. One call does a bounded
 * amount of work and all state lives in memory, so the verifier checks it once, not once a step.
 *
 * The includer defines:
 *   FETCH_OFFSET_LIMIT, FETCH_PIECE_LIMIT   bounds whose sum, plus a piece header, fits the buffer
 *   fetch_read(to, size, address)           0, or negative if any byte is unreadable
 *   fetch_read_string(to, size, address)    as bpf_probe_read_user_str()
 *   fetch_descriptor(state, buffer, step)   true once the step is complete
 *   fetch_task(state, buffer, step)
 */
#pragma once

#include "abi/fetch.h"

#define FETCH_INLINE static inline __attribute__((always_inline))
#define FETCH_PAGE_SIZE 4096U
/* So that huge buffers leave room in a record for the other arguments. */
#define FETCH_LARGE_PIECE 8192
#define FETCH_RESERVE 16384
#define FETCH_SAMPLE 64
#define FETCH_R(state, index) ((state)->r[(index) & (FETCH_REGISTER_COUNT - 1)])

/* A word at any address. For BPF, saying so would only make clang access it a byte at a time. */
#ifdef __bpf__
typedef u64 fetch_word;
#else
typedef u64 fetch_word __attribute__((aligned(1), may_alias));
#endif

/* Keeps the compiler from checking one copy of a value and using another. */
#define fetch_pin(value) __asm__ volatile("" : "+r"(value))

FETCH_INLINE u8 *fetch_place(u8 *buffer, u64 offset)
{
	fetch_pin(offset);
	if (offset > FETCH_OFFSET_LIMIT)
		offset = FETCH_OFFSET_LIMIT;
	return buffer + offset;
}

FETCH_INLINE u64 fetch_bound_size(u64 size)
{
	fetch_pin(size);
	return size > FETCH_PIECE_LIMIT ? FETCH_PIECE_LIMIT : size;
}

FETCH_INLINE void fetch_close_piece(struct fetch_state *state, u8 *buffer, u32 size)
{
	u32 start = state->used + sizeof(struct piece);

	/* Padding would otherwise carry bytes of older records into recordings. */
	*(fetch_word *)fetch_place(buffer, start + size) = 0;
	state->used = start + RECORD_ALIGN(size);
	state->resuming = false;
}

/* After a failed read, finds the readable part, a page a turn. Returns true when it is found. */
FETCH_INLINE bool fetch_next_page(struct fetch_state *state, u8 *buffer, struct piece *piece,
				  u64 wanted)
{
	u32 copied = piece->size;
	u64 address = piece->key + copied;
	u64 size = FETCH_PAGE_SIZE - address % FETCH_PAGE_SIZE;

	if (size > wanted - copied)
		size = wanted - copied;
	if (fetch_read(fetch_place(buffer, state->used + sizeof(*piece) + copied),
		       fetch_bound_size(size), address)) {
		piece->hit_unreadable = true;
		if (state->failed_reads++ == state->noted_failure)
			state->failed_address = address;
		return true;
	}
	piece->size = copied + size;
	return piece->size == wanted;
}

/* Returns the size copied, or a negative number. */
FETCH_INLINE long fetch_at_once(struct piece *piece, u32 op, u64 wanted)
{
	if (op == FETCH_COPY)
		return fetch_read(piece + 1, fetch_bound_size(wanted), piece->key) ? -1
										   : (long)wanted;

	/* The primitive ends a long string with a NUL of its own, which must not be kept. */
	long size = fetch_read_string(piece + 1, fetch_bound_size(wanted + 1), piece->key);

	/* Older kernels do not count the NUL of an empty string. */
	return size > (long)wanted ? (long)wanted : size ?: 1;
}

FETCH_INLINE u32 fetch_copy(struct fetch_state *state, u8 *buffer, const struct fetch_step *step)
{
	struct piece *piece = (struct piece *)fetch_place(buffer, state->used);
	u64 address = FETCH_R(state, step->a);
	u64 wanted = FETCH_R(state, step->b);
	u32 start = state->used + sizeof(*piece);

	if (wanted > step->constant)
		wanted = step->constant;
	if (!address || !wanted)
		return step->jump;
	/* The 8 spare bytes are for the padding. */
	if (start + 16 > state->limit) {
		state->out_of_room = true;
		return 0;
	}

	u32 room = state->limit - 8 - start;

	if (wanted > FETCH_LARGE_PIECE && room > FETCH_SAMPLE)
		room = room > FETCH_RESERVE + FETCH_SAMPLE ? room - FETCH_RESERVE : FETCH_SAMPLE;
	if (wanted > room) {
		wanted = room;
		state->out_of_room = true;
	}

	if (!state->resuming) {
		*piece = (struct piece){ .key = address, .kind = PIECE_MEMORY };
		long size = fetch_at_once(piece, step->op, wanted);

		if (size < 0) {
			state->resuming = true;
			return state->step;
		}
		piece->size = size;
	} else if (!fetch_next_page(state, buffer, piece, wanted)) {
		return state->step;
	}

	u32 size = piece->size;

	fetch_close_piece(state, buffer, size);
	FETCH_R(state, step->to) = start;
	FETCH_R(state, step->to + 1) = start + size;
	return size ? step->next : step->jump;
}

FETCH_INLINE u64 fetch_load(struct fetch_state *state, u8 *buffer, const struct fetch_step *step)
{
	u64 offset = FETCH_R(state, step->a) + step->constant;
	u64 end = FETCH_R(state, step->b);

	if (offset >= end)
		return 0;

	u64 width = end - offset < step->width ? end - offset : step->width;
	u64 value = *(fetch_word *)fetch_place(buffer, offset);

	return width < 8 ? value & ((1ULL << (width * 8)) - 1) : value;
}

/* Takes one turn, and leaves the step to run next in state->step. */
FETCH_INLINE void fetch_turn(struct fetch_state *state, u8 *buffer, const struct fetch_step *step)
{
	u32 op = step->op;

	if (op == FETCH_COPY || op == FETCH_STRING) {
		state->step = fetch_copy(state, buffer, step);
	} else if (op == FETCH_DESCRIPTOR) {
		if (fetch_descriptor(state, buffer, step))
			state->step = step->next;
	} else if (op == FETCH_TASK) {
		fetch_task(state, buffer, step);
		state->step = step->next;
	} else if (op == FETCH_LOAD) {
		FETCH_R(state, step->to) = fetch_load(state, buffer, step);
		state->step = step->next;
	} else {
		u64 a = FETCH_R(state, step->a), b = FETCH_R(state, step->b) + step->constant;
		bool jumps = op == FETCH_JUMP_EQUAL ? a == b : op == FETCH_JUMP_ABOVE && a > b;

		state->step = jumps ? step->jump : step->next;
		if (op >= ARITH_FIRST)
			FETCH_R(state, step->to) = arithmetic(op, a, b);
	}
}

/* The caller sets the argument registers. */
FETCH_INLINE void fetch_begin(struct fetch_state *state, u32 plan, u32 used, u32 limit)
{
	state->r[FETCH_ZERO] = 0;
	state->r[FETCH_ALL_ONES] = ~0ULL;
	state->step = plan;
	state->used = used;
	state->limit = limit;
	state->out_of_room = false;
	state->resuming = false;
	state->failed_reads = 0;
}
