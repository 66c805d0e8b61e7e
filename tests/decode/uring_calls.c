/* The calls of io_uring, with every kind of registration. */
#include <linux/io_uring.h>
#include <sys/socket.h>

#include "patterns.h"

enum {
	REGISTER_NAPI = 27,
	SEND_MESSAGE = 31,
	QUERY = 35,
	CONTROL_RECEIVING = 36,
	KINDS = 39
};

static void register_with(int ring, unsigned int kind, const void *argument, unsigned int count)
{
	CALL(SYS_io_uring_register, DIRTY(ring), DIRTY(kind), argument, DIRTY(count));
}

static void use_a_real_ring(void)
{
	int ring = CALL(SYS_io_uring_setup, 4, edge_alloc(sizeof(struct io_uring_params)));
	uint64_t query[] = { 0, (uintptr_t)edge_alloc(48), 48ULL << 32, 0, 0 };

	register_with(ring, IORING_REGISTER_PROBE, edge_alloc(16 + 8 * 256), 256);
	register_with(ring, IORING_REGISTER_PROBE, edge_alloc(16 + 8 * 2), 2);
	register_with(ring, IORING_REGISTER_IOWQ_MAX_WORKERS, edge_alloc(8), 2);
	register_with(ring, IORING_REGISTER_RING_FDS, (int[]){ -1, 0, ring, 0 }, 1);
	register_with(ring, QUERY, query, 0);
	CALL(SYS_io_uring_enter, ring, 0, 0, 0, NULL, 8);
}

static void set_up_and_enter(void)
{
	uint64_t wait[] = { (uintptr_t)EDGE_NEW(uint64_t, 6), 8, (uintptr_t)edge_alloc(16) };

	for (enum pattern pattern = 0; pattern < PATTERN_POINTERS; pattern++)
		CALL(SYS_io_uring_setup, DIRTY(-1), patterned(120, pattern));
	CALL(SYS_io_uring_setup, 1, patterned(119, PATTERN_ZEROS));
	for (int flags = 0; flags <= 0x100; flags += 8) {
		CALL(SYS_io_uring_enter, DIRTY(0), DIRTY(-1), -1, DIRTY(flags), wait,
		     8 + flags % 3);
		CALL(SYS_io_uring_enter, -1, 0, 0, flags | 7, NULL, -1L);
	}
}

static void register_patterns(void)
{
	const unsigned int counts[] = { 0, 1, 2, 32, 40 };

	for (int kind = 0; kind < KINDS; kind++) {
		for (size_t i = 0; i < PATTERN_POINTERS * ARRAY_SIZE(counts); i++)
			register_with(0, kind, patterned(128, i % PATTERN_POINTERS),
				      counts[i % ARRAY_SIZE(counts)]);
		register_with(0, kind | 1U << 31, NULL, 1);
	}
}

static void register_resources(void)
{
	int files[] = { 0, -1, -2, -3, 1, 2, 3, 4 };
	uint64_t data = (uintptr_t)EDGE_COPY(files);

	register_with(0, IORING_REGISTER_FILES_UPDATE, (uint64_t[]){ 1, data }, 9);
	for (int kind = IORING_REGISTER_FILES2; kind <= IORING_REGISTER_BUFFERS2; kind += 2) {
		register_with(0, kind, (uint64_t[]){ 1ULL << 32 | 3, 0, data, data }, 32);
		register_with(0, kind + 1, (uint64_t[]){ 1, data, data, 3 }, 32);
	}
}

static void register_variants(void)
{
	uint64_t answer = (uintptr_t)fill(edge_alloc(48), 48, PATTERN_OFFSETS);
	uint64_t last[] = { 0, answer, 8ULL << 32, -EINVAL, 0 };

	for (uint8_t variant = 0; variant < 5; variant++) {
		uint32_t *command = patterned(72, PATTERN_OFFSETS);

		register_with(0, IORING_REGISTER_RESTRICTIONS, (uint8_t[16]){ variant, 0, 3 }, 1);
		register_with(0, REGISTER_NAPI, (uint8_t[16]){ [5] = variant, [8] = 1 }, 1);
		register_with(0, QUERY,
			      (uint64_t[5]){ (uintptr_t)last, answer, 48ULL << 32 | variant }, 0);
		command[1] = variant % 3;
		command[6] = variant;
		register_with(0, CONTROL_RECEIVING, command, 1);
	}
	for (int operation = 0; operation < 67; operation++) {
		uint64_t *entry = patterned(128, PATTERN_ONES);

		*(uint8_t *)entry = operation;
		entry[6] = answer;
		register_with(0, SEND_MESSAGE, entry, 1);
	}
}

static void register_lists(void)
{
	uint64_t queries[40][5] = { 0 };

	for (size_t i = 1; i < ARRAY_SIZE(queries); i++)
		queries[i][0] = (uintptr_t)queries[i - 1];
	register_with(-1, QUERY, queries[4], 0);
	register_with(-1, QUERY, queries[ARRAY_SIZE(queries) - 1], 0);
	queries[0][0] = (uintptr_t)UNREADABLE;
	register_with(-1, QUERY, queries[4], 0);
	register_with(-1, IORING_REGISTER_IOWQ_AFF, patterned(128, PATTERN_OFFSETS), 1 << 29);
}

static void send_commands(void)
{
	uint32_t socket_command[16] = { IORING_OP_URING_CMD, socket(AF_UNIX, SOCK_DGRAM, 0) };
	uint64_t reading[8] = { IORING_OP_READ, [6] = (uintptr_t)edge_alloc(32), 1 };

	for (; socket_command[2] < 7; socket_command[2]++)
		register_with(-1, SEND_MESSAGE, socket_command, 1);
	register_with(-1, SEND_MESSAGE, reading, 1);
}

int main(void)
{
	use_a_real_ring();
	for (int error = 0; error <= EPERM; error++) {
		FAIL_CALLS(error, SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register);
		set_up_and_enter();
		register_patterns();
		register_resources();
		register_variants();
	}
	register_lists();
	send_commands();
	for (int kind = 0; kind < KINDS; kind++)
		register_with(0, kind, patterned(4, PATTERN_ZEROS), 1);
}
