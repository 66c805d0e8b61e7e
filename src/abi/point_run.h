/*
 * The interpreter of a site's steps, compiled both as BPF and as plain C. Each turn does a bounded
 * amount of work and all state lives in memory, so the verifier checks it once.
 *
 * The includer defines these; `user` says whose memory the address is in:
 *   point_read(to, size, address, user)          0, or negative if any byte is unreadable
 *   point_read_string(to, size, address, user)   as bpf_probe_read_user_str()
 */
#pragma once

#include "abi/point_steps.h"

#define POINT_INLINE static inline __attribute__((always_inline))

#ifdef __bpf__
typedef u64 point_word;
#else
typedef u64 point_word __attribute__((aligned(1), may_alias));
#endif

POINT_INLINE point_word *point_word_at(u8 *data, u64 offset)
{
	__asm__ volatile("" : "+r"(offset));
	return (point_word *)(data + (offset & 0xffff));
}

POINT_INLINE u64 point_bound_size(u64 size)
{
	__asm__ volatile("" : "+r"(size));
	return size > POINT_FIXED_LIMIT ? POINT_FIXED_LIMIT : size;
}

POINT_INLINE u64 point_mask(u32 size)
{
	return size < 8 ? (1ULL << size * 8) - 1 : ~0ULL;
}

POINT_INLINE bool point_reads_user(const struct point_step *step, u64 address)
{
	return step->flags == SPACE_USER || (step->flags == SPACE_ANY && (s64)address >= 0);
}

POINT_INLINE void point_note_failure(struct point_state *state, const struct point_step *step,
				     u64 address, u32 size)
{
	if (state->failed_step || state->step < state->retry_from || address < 4096 ||
	    !point_reads_user(step, address))
		return;
	state->failed_step = state->step;
	state->failed_address = address;
	state->failed_size = size;
}

/* Each of these returns how many steps on the next one is. */

POINT_INLINE s32 point_end(struct point_state *state, const struct point_step *step)
{
	state->keep = state->r[step->a] + step->constant != 0;
	return -(s32)state->step;
}

POINT_INLINE s32 point_put_value(struct point_state *state, u8 *data, const struct point_step *step)
{
	point_word *word = point_word_at(data, state->r[step->to] + step->offset);

	*word ^= (*word ^ (state->r[step->a] + step->constant)) & point_mask(step->size);
	data[step->state] = step->outcome;
	return 1;
}

POINT_INLINE s32 point_copy(struct point_state *state, u8 *data, const struct point_step *step,
			    u64 address)
{
	u64 size = step->size;
	point_word *to =
		point_word_at(data, step->op == POINT_LOAD ? POINT_SCRATCH_SLOT
							   : state->r[step->to] + step->offset);

	if (point_read(to, point_bound_size(size), address, point_reads_user(step, address))) {
		point_note_failure(state, step, address, size);
		data[step->state] = VALUE_UNREADABLE;
		return step->jump;
	}
	if (step->op == POINT_LOAD)
		state->r[step->to] = *to & point_mask(size);
	else
		data[step->state] = step->outcome;
	return 1;
}

/* Returns the string's length, which may pass `limit`, or a negative number. */
POINT_INLINE long point_copy_string(struct point_state *state, void *to,
				    const struct point_step *step, u64 address, u64 limit)
{
	bool user = point_reads_user(step, address);

	if (step->op == POINT_PUT_TEXT) {
		u64 length = state->r[step->b] > limit ? limit + 1 : state->r[step->b];

		/* A read that fails clears its destination. */
		if (point_read(to, point_bound_size(length), address, user) &&
		    step->flags != SPACE_ZEROS)
			return -1;
		return (long)length;
	}

	long size = point_read_string(to, point_bound_size(limit + 2), address, user);

	/* Older kernels do not count the NUL of an empty string. */
	return size > 0 ? size - 1 : size;
}

POINT_INLINE s32 point_put_string(struct point_state *state, u8 *data,
				  const struct point_step *step, u64 address)
{
	u64 start = state->used, outcome = VALUE_WHOLE;
	s64 room = (s64)POINT_APPEND_LIMIT - (s64)start;
	s64 limit = room < step->size ? room : step->size, length = 0;
	point_word *to = point_word_at(data, start);

	if (step->op == POINT_PUT_TEXT && !state->r[step->b]) {
		limit = -1;
	} else if (!address) {
		outcome = VALUE_NULL;
	} else if (limit < 0) {
		outcome = VALUE_CUT;
	} else if ((length = point_copy_string(state, to, step, address, limit)) < 0) {
		point_note_failure(state, step, address, limit);
		outcome = VALUE_UNREADABLE;
		*to = address;
		length = sizeof(address);
	} else if (length > limit) {
		outcome = VALUE_CUT;
		length = limit;
	}
	if (address && limit >= 0) {
		*(u8 *)point_word_at(data, start + length) = '\0';
		if (step->offset != POINT_SCRATCH_SLOT)
			state->used = start + length + 1;
	}
	*point_word_at(data, state->r[step->to] + step->offset) =
		start | length << 16 | outcome << 32;
	data[step->state] = step->outcome;
	return 1;
}

POINT_INLINE s32 point_put_dynamic(struct point_state *state, u8 *data,
				   const struct point_step *step)
{
	u64 location = *point_word_at(data, step->offset);
	u32 start = (u16)location + step->constant, size = (u16)(location >> 16);

	if (start + size > POINT_FIXED_LIMIT)
		return 1;
	point_read(point_word_at(data, start), point_bound_size(size),
		   state->r[POINT_CONTEXT] + start, false);
	if (start + size > state->used)
		state->used = start + size;
	return 1;
}

POINT_INLINE s32 point_move_kept(struct point_state *state, u8 *data, const struct point_step *step,
				 u64 value)
{
	struct kept_call *kept = &state->kept;
	u8 index = step->offset;
	u64 *known = &kept->known[index / 64];

	if (step->op == POINT_KEEP) {
		kept->words[index] = value;
		*known |= 1ULL << index % 64;
	} else if (index < kept->room && *known >> index % 64 & 1) {
		state->r[step->to] = kept->words[index];
	} else {
		data[step->state] = VALUE_UNREADABLE;
		return step->jump;
	}
	return 1;
}

/* Lets the latest star take one more byte. */
POINT_INLINE s32 point_mismatch(struct point_state *state, u8 *data, const struct point_step *step)
{
	if (!state->retry_step || state->retry_position >= state->end ||
	    !((u8)*point_word_at(data, state->retry_position) | step->flags))
		return step->jump;
	state->position = ++state->retry_position;
	return (s32)(state->retry_step - state->step);
}

POINT_INLINE s32 point_match(struct point_state *state, u8 *data, const struct point_step *step)
{
	u32 left = state->end - state->position;
	u64 bytes = *point_word_at(data, state->position) & point_mask(left);

	switch (step->op) {
	case POINT_MATCH:
		state->position = state->r[step->a];
		state->end = state->position + state->r[step->b];
		state->retry_step = 0;
		return 1;
	case POINT_MATCH_ANY:
		state->retry_step = state->step + 1;
		state->retry_position = state->position;
		return 1;
	case POINT_MATCH_BYTES:
		if ((bytes & point_mask(step->size)) != step->constant)
			break;
		state->position += step->size;
		return 1;
	case POINT_MATCH_SET:
		if ((u8)bytes / 64 != step->offset)
			return 1;
		if (!left || !(step->constant >> bytes % 64 & 1))
			break;
		state->position++;
		return 4 - step->offset;
	default:
		if (step->flags ? !left : !(u8)bytes)
			return 1;
	}
	return point_mismatch(state, data, step);
}

POINT_INLINE s32 point_take_step(struct point_state *state, u8 *data, const struct point_step *step)
{
	u32 op = step->op;
	u64 a = state->r[step->a], operand = a + step->constant;

	if (op == POINT_PUT_VALUE)
		return point_put_value(state, data, step);
	if (op == POINT_LOAD || op == POINT_PUT_MEMORY)
		return point_copy(state, data, step, operand);
	if (op == POINT_END)
		return point_end(state, step);
	if (op >= ARITH_FIRST) {
		state->r[step->to] = arithmetic(op, a, state->r[step->b] + step->constant);
		return 1;
	}
	if (op >= POINT_JUMP_IF)
		return !operand == (op == POINT_JUMP_UNLESS) ? step->jump : 1;
	if (op >= POINT_MATCH)
		return point_match(state, data, step);
	if (op == POINT_GET) {
		state->r[step->to] = *point_word_at(data, operand) & point_mask(step->size);
		return 1;
	}
	if (op == POINT_GROW) {
		operand += state->used;
		if (operand <= POINT_APPEND_LIMIT)
			state->used = operand;
		state->r[step->to] = state->used;
		return 1;
	}
	if (op == POINT_GIVE_UP) {
		data[step->state] = step->outcome;
		return step->jump;
	}
	if (op == POINT_KEEP || op == POINT_TAKE)
		return point_move_kept(state, data, step, operand);
	if (op == POINT_PUT_DYNAMIC)
		return point_put_dynamic(state, data, step);
	return point_put_string(state, data, step, operand);
}

/* The caller has cleared the fixed part of the data, and sets the registers. */
POINT_INLINE void point_begin(struct point_state *state, u32 site, u32 fixed_size)
{
	state->step = site + 1;
	state->used = fixed_size;
	state->keep = true;
	state->failed_step = 0;
}
