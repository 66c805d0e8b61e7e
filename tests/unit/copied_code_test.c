/* Made-up code with breakpoints at random, of which a part is copied among other code. */
#include "capture/uprobes/copied_code.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

#define CODE_SIZE 2048
#define SITES 40
#define COPY_SIZE (3 * CODE_SIZE)

static void count(void *total, size_t offset)
{
	++*(size_t *)total;
}

/* A quarter of it is padding, as between functions. */
static void make_code(u8 *code, size_t size)
{
	for (size_t i = 0; i < size; i++)
		code[i] =
			i % 128 < 96 ? 1 + random_below(0x9f) : (u8)BREAKPOINT[i % BREAKPOINT_SIZE];
}

static void check_one_copy(void)
{
	struct site_table *table = site_table_new(SITES);
	struct copy_search *search = copy_search_new(table);
	u8 code[CODE_SIZE], probed[CODE_SIZE], copy[COPY_SIZE], expected[COPY_SIZE];
	size_t start = 128 * random_below(8), size = CODE_SIZE - start,
	       shift = random_below(CODE_SIZE);
	size_t restored = 0, planted = 0;
	int fd = memfd_create("code", 0);

	make_code(code, CODE_SIZE);
	CHECK(write(fd, code, CODE_SIZE) == CODE_SIZE);
	memcpy(probed, code, CODE_SIZE);
	for (int i = 0; i < SITES; i++) {
		size_t offset = 128 * random_below(CODE_SIZE / 128) + 4 * random_below(24);

		planted += offset >= start && probed[offset] == code[offset];
		memcpy(probed + offset, BREAKPOINT, BREAKPOINT_SIZE);
		CHECK(site_table_add(table, 1, 1, fd, offset));
	}
	make_code(copy, COPY_SIZE);
	memcpy(expected, copy, COPY_SIZE);
	memcpy(copy + shift, probed + start, size);
	memcpy(expected + shift, code + start, size);

	restore_in_bytes(search, copy, COPY_SIZE, count, &restored);
	CHECK(!memcmp(copy, expected, COPY_SIZE));
	CHECK(restored == planted);
	copy_search_free(search);
	site_table_free(table);
	close(fd);
}

int main(void)
{
	for (int round = 0; round < 300; round++)
		check_one_copy();
	return 0;
}
