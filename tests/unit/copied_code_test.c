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
		CHECK(site_table_add(table, (struct armed_site){ 1, offset, .file = 1 }, fd));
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

/* Puts the start of a probed function after `before`, among other code. */
static bool is_restored_after(const char *before, size_t before_size, size_t copied)
{
	static const char function[] = "\x55\x53\x48\x89\xfb\x48\x83\xec\x18\x48\x8b\x47\x08\x48"
				       "\x85\xc0\x74\x11\x48\x8b\x50\x10\x48\x01\xd3\x48\x89\xd8"
				       "\x48\x83\xc4\x18\x5b\x5d\xc3";
	struct site_table *table = site_table_new(1);
	struct copy_search *search = copy_search_new(table);
	int fd = memfd_create("code", 0);
	u8 copy[128], *site = copy + 64;
	size_t restored = 0;

	CHECK(write(fd, function, sizeof(function)) == sizeof(function));
	CHECK(site_table_add(table, (struct armed_site){ 1, .file = 1 }, fd));
	memset(copy, 0x41, sizeof(copy));
	memcpy(site - before_size, before, before_size);
	memcpy(site, function, copied);
	*site = *BREAKPOINT;
	restore_in_bytes(search, copy, sizeof(copy), count, &restored);
	copy_search_free(search);
	site_table_free(table);
	close(fd);
	return *site == (u8)*function;
}

static void check_x86_lookalikes(void)
{
	/* mov %rcx,%r12, and movabs with the factor that divides by ten */
	CHECK(!is_restored_after("\x49\x89", 2, 20));
	CHECK(!is_restored_after("\x48\xb8\xcd\xcc\xcc\xcc\xcc\xcc\xcc", 9, 20));

	CHECK(is_restored_after("\0\0\0\0\0\0\0\0", 8, 12));
	CHECK(is_restored_after("\xc3", 1, 12));
	CHECK(is_restored_after("\xc3\x90\x90", 3, 12));
	CHECK(is_restored_after("", 0, 35));
}

int main(void)
{
	if (BREAKPOINT_SIZE == 1)
		check_x86_lookalikes();
	for (int round = 0; round < 300; round++)
		check_one_copy();
	return 0;
}
