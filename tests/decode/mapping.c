/* Making, changing and removing mappings. */
#include <fcntl.h>

#include "support.h"

static void real_calls(void)
{
	int fd = open("/dev/zero", O_RDONLY);
	long map = CALL(SYS_mmap, 0, 8192, PROT_READ, MAP_PRIVATE, fd, 4096);

	REQUIRE(map != -1);
	CALL(SYS_mprotect, map, 4096, PROT_READ | PROT_WRITE);
	CALL(SYS_madvise, map, 4096, MADV_DONTNEED);
	map = CALL(SYS_mremap, map + 4096, 4096, 16384, 1);
	CALL(SYS_munmap, map, 16384);
	CALL(SYS_brk, 0);
}

int main(void)
{
	real_calls();

	FAIL_CALLS(EINVAL, SYS_mmap, SYS_mprotect, SYS_mremap, SYS_madvise, SYS_munmap,
		   SYS_remap_file_pages);
	for (int bit = 0; bit < 64; bit++) {
		CALL(SYS_mmap, 0, 1, 1UL << bit, 1UL << bit, DIRTY(-1), 1UL << bit);
		CALL(SYS_mremap, UNREADABLE, 1, -1, 1UL << bit, 0x1000);
	}
	for (int value = 0; value < 16; value++) {
		CALL(SYS_mmap, -1, -1, value, value | 21 << 26, 0, -1);
		CALL(SYS_mremap, 0, 0, 0, value, 0x1000);
	}
	for (int advice = -1; advice < 110; advice++)
		CALL(SYS_madvise, 0, -1, DIRTY(advice));
	CALL(SYS_mmap, -1, -1, -1, -1, -1, -1);
	CALL(SYS_mprotect, -1, -1, -1);
	CALL(SYS_munmap, 0, -1);
	CALL(SYS_remap_file_pages, -1, -1, -1, -1, -1);
	CALL(SYS_remap_file_pages);
	return 0;
}
