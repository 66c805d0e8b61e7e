/* Makes records of random calls, by running the real plans over random memory. */
#pragma once

#include <linux/netlink.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "abi/descriptor.h"
#include "check.h"
#include "syscall/description.h"

#define MEMORY_START 0x10000
#define MEMORY_SIZE 0x2000
#define FETCH_OFFSET_LIMIT (64U << 20)
#define FETCH_PIECE_LIMIT FETCH_OFFSET_LIMIT
#define LIKELY_LIMIT 8192

static u8 memory[MEMORY_SIZE];

/* Numbers that the current call's description switches on. */
static u64 likely[LIKELY_LIMIT];
static size_t likely_count;

static int fetch_read(void *to, size_t size, u64 address)
{
	if (address - MEMORY_START >= MEMORY_SIZE || size > MEMORY_START + MEMORY_SIZE - address)
		return -1;
	memcpy(to, memory + (address - MEMORY_START), size);
	return 0;
}

static long fetch_read_string(char *to, size_t size, u64 address)
{
	for (size_t i = 0; i < size; i++) {
		if (fetch_read(to + i, 1, address + i))
			return -1;
		if (!to[i])
			return (long)i + 1;
	}
	return (long)size;
}

#define fetch_read_string(to, size, address) fetch_read_string((char *)(to), size, address)

static bool fetch_descriptor(struct fetch_state *state, u8 *buffer, const struct fetch_step *step);

static void fetch_task(struct fetch_state *state, u8 *buffer, const struct fetch_step *step)
{
}

#include "abi/fetch_run.h"

/* Small odd descriptors are netlink sockets. */
static bool fetch_descriptor(struct fetch_state *state, u8 *buffer, const struct fetch_step *step)
{
	struct piece *piece = (struct piece *)(buffer + state->used);
	struct descriptor_info *info = (struct descriptor_info *)(piece + 1);
	int fd = (int)FETCH_R(state, step->a);

	FETCH_R(state, step->to) = 0;
	if (fd < 0 || fd > 64 || fd % 2 == 0)
		return true;
	*piece = (struct piece){ fd, sizeof(*info), .kind = PIECE_DESCRIPTOR };
	*info = (struct descriptor_info){ .mode = S_IFSOCK,
					  AF_NETLINK,
					  fd % 4 == 1 ? NETLINK_ROUTE : fd / 4 };
	FETCH_R(state, step->to) = info->family << 16 | info->protocol;
	fetch_close_piece(state, buffer, piece->size);
	return true;
}

static void note_labels(const struct member *member)
{
	for (; member && member->kind != MEMBER_END; member++) {
		for (u32 i = 0; i < member->arm_count && likely_count < LIKELY_LIMIT; i++) {
			likely[likely_count++] = member->arms[i].low;
			note_labels(member->arms[i].members);
		}
		note_labels(member->then);
		note_labels(member->otherwise);
	}
}

static u64 random_pointer(void)
{
	return MEMORY_START + (random_below(8) ? 8 * random_below(MEMORY_SIZE / 8)
					       : MEMORY_SIZE - random_below(64));
}

static u64 random_word(void)
{
	switch (random_below(10)) {
	case 0:
		return 0;
	case 1:
		return random_bits() >> random_below(64);
	case 2:
		return random_below(2) ? -random_below(4) : random_below(300);
	case 3:
	case 4:
		return likely_count ? likely[random_below(likely_count)] : random_below(8);
	case 5:
	case 6:
		return random_below(40);
	default:
		return random_pointer();
	}
}

/* Longs, ints or pairs of shorts, in stretches. */
static void fill_memory(void)
{
	for (size_t stretch = 0; stretch < MEMORY_SIZE; stretch += 256) {
		size_t size = 2U << random_below(3);

		for (size_t at = stretch; at < stretch + 256; at += size) {
			u64 word = size == 2 ? random_below(8 << random_below(4)) : random_word();

			memcpy(memory + at, &word, size);
		}
	}
}

/* Adds the pieces to a record whose fixed part is in place. */
static void run_plan(const struct fetch_program *program, u32 plan,
		     const struct entry_record *entry, s64 result, struct record *record)
{
	struct fetch_state state = { .r[FETCH_RESULT] = result,
				     .r[FETCH_STACK_POINTER] = entry->stack_pointer };

	memcpy(state.r, entry->args, sizeof(entry->args));
	fetch_begin(&state, plan, record->size, FETCH_OFFSET_LIMIT);
	for (u32 turns = 0; state.step; turns++) {
		CHECK(turns < 1U << 26 && state.step < program->step_count);
		fetch_turn(&state, (u8 *)record, &program->steps[state.step]);
	}
	record->size = state.used;
}

static void make_random_call(const struct fetch_program *program, u32 abi, u32 slot,
			     struct entry_record *entry, struct return_record *exit)
{
	const struct call_plans *plans = &program->calls[abi][slot];

	*entry = (struct entry_record){ .task.head.size = sizeof(*entry),
					.abi = abi,
					.slot = slot,
					.stack_pointer = random_pointer() };
	for (int i = 0; i < CALL_ARG_COUNT; i++)
		entry->args[i] = extend(random_word(),
					abi == ABI_I386 && slot < URING_FIRST_SLOT ? 4 : 8, false);
	*exit = (struct return_record){ .head.size = sizeof(*exit) };
	exit->result = random_below(4)	 ? (s64)random_below(4 << random_below(7))
		       : random_below(2) ? -(s64)random_below(40)
					 : -512 - (s64)random_below(5);
	run_plan(program, plans->entry, entry, 0, &entry->task.head);
	run_plan(program, result_is_error(exit->result) ? plans->failure : plans->success, entry,
		 exit->result, &exit->head);
}
