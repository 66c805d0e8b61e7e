/* Results that no kernel gives: malformed directory entries, unknown flags and very long strings.
 */
/* inject: getdents,getdents64:retval=42 fcntl:retval=64 statmount:retval=0 */
#include <fcntl.h>

#include "seeded.h"

#define LISTING_SIZE 42
#define LENGTH_OFFSET 16
#define NR_STATMOUNT 457

static void list_entries(void)
{
	size_t size = ONE_OF(LISTING_SIZE, LISTING_SIZE, seeded_below(LISTING_SIZE));
	char *bytes = seeded_struct(size);
	uint16_t length;

	for (size_t at = LENGTH_OFFSET; at + sizeof(length) <= size; at += length ?: size) {
		length = ONE_OF(20, 21, 24, 32, seeded_below(50));
		memcpy(bytes + at, &length, sizeof(length));
	}
	CALL(SYS_getdents, -1, bytes, LISTING_SIZE);
	CALL(SYS_getdents64, -1, bytes, ONE_OF(LISTING_SIZE, 100, DIRTY(100), LISTING_SIZE - 1));
}

static void far_strings(void)
{
	enum {
		HEAD = 512,
		SIZE = 16384,
		MASK = 2,
		MNT_ROOT = 26
	};
	uint32_t *words = edge_alloc(SIZE);

	words[0] = SIZE;
	words[MASK] = 8;
	memset((char *)words + HEAD + 12280, 'a', 16);
	for (words[MNT_ROOT] = 12286; words[MNT_ROOT] <= 12288; words[MNT_ROOT]++)
		CALL(NR_STATMOUNT, NULL, words, SIZE);
}

int main(void)
{
	FOR_ROUNDS(60)
	list_entries();
	CALL(SYS_getdents64, -1, NULL, LISTING_SIZE);
	CALL(SYS_fcntl, -1, F_GETFD);
	CALL(SYS_fcntl, -1, F_GET_SEALS);
	CALL(SYS_fcntl, -1, F_GETLEASE);
	CALL(SYS_fcntl, -1, F_GETSIG);
	far_strings();
	return 0;
}
