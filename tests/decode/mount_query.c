/* Listing and inspecting mounts and namespaces. */
#include "support.h"

enum {
	NR_STATMOUNT = 457,
	NR_LISTMOUNT = 458,
	NR_LISTNS = 470
};

struct mount_request {
	uint32_t size, descriptor;
	uint64_t id, parameter, namespace;
};

#define STATMOUNT_SIZE 512

/* On a kernel without these calls, they fail alike for both tracers. */
static void real_calls(void)
{
	uint64_t *ids = edge_alloc(2 * sizeof(*ids));

	CALL(NR_LISTMOUNT, EDGE_NEW(struct mount_request, 32, 0, -1, 0, 0), ids, 2);
	CALL(NR_STATMOUNT, EDGE_NEW(struct mount_request, 32, 0, ids[0], 0x7fff, 0),
	     edge_alloc(4096), 4096);
	CALL(NR_LISTMOUNT, NULL, ids, 0);
	CALL(NR_LISTNS, NULL, ids, 0);
	CALL(NR_LISTNS, EDGE_NEW(struct mount_request, .size = 32), ids, 2);
}

static void requests(size_t readable, int fill)
{
	static const uint32_t sizes[] = { 0, 4, 23, 24, 28, 32, 33, 40, 5000, -1 };
	uint32_t *request = memset(edge_alloc(readable), fill, readable);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		*request = sizes[i];
		CALL(NR_STATMOUNT, request, 0, 0, DIRTY(i));
		CALL(NR_LISTMOUNT, request, UNREADABLE, -1, DIRTY(i));
		CALL(NR_LISTNS, request, UNREADABLE, -1, DIRTY(i));
	}
}

/* Every offset and count in the answer is `word`. */
static void answer(uint64_t mask, uint32_t word, const char *strings, size_t length, long spare)
{
	uint32_t *words = edge_alloc(STATMOUNT_SIZE + length);

	for (size_t i = 0; i < STATMOUNT_SIZE / sizeof(*words); i++)
		words[i] = word;
	words[0] = STATMOUNT_SIZE + length;
	memcpy(&words[2], &mask, sizeof(mask));
	memcpy((char *)words + STATMOUNT_SIZE, strings, length);
	CALL(NR_STATMOUNT, 0, words, words[0] + spare);
}

int main(void)
{
	static const char strings[] = "\0ab\0cd\0efgh";
	static const char empty_strings[100];

	real_calls();

	FAKE_CALLS(NR_STATMOUNT, NR_LISTMOUNT, NR_LISTNS);
	requests(4, 0);
	requests(24, 1);
	requests(32, 0xff);
	requests(40, 0);
	requests(4096, 2);
	CALL(NR_LISTMOUNT, edge_alloc(3));
	for (int bit = 0; bit < 16; bit++)
		answer(1 << bit, 1, strings, sizeof(strings), 0);
	for (int word = -1; word < 14; word++) {
		answer(-1, word, strings, sizeof(strings), 100);
		answer(0x408, word, strings, 8, 0);
	}
	for (int room = 0; room < 524; room += 29)
		answer(0x409, 1, strings, sizeof(strings), room - 524);
	answer(0x400, 40, empty_strings, sizeof(empty_strings), 0);
	CALL(NR_STATMOUNT, UNREADABLE, edge_alloc(STATMOUNT_SIZE - 1), STATMOUNT_SIZE);
	return 0;
}
