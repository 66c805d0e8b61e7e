#include "base/disk_reserve.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/free_memory.h"

#define LARGEST_RESERVE (1ULL << 30)
#define SPACE_PERIOD (5 * NS_PER_MS)
#define MEMORY_PERIOD (50 * NS_PER_MS) /* it takes several files to measure */
#define UNLIMITED (1ULL << 62)

/* Some file systems, such as ramfs and many of FUSE's, do not tell their size. */
static void measure(struct disk_reserve *reserve, int file, uint64_t now)
{
	struct statfs status = { 0 };

	fstatfs(file, &status);
	reserve->free_space =
		status.f_blocks ? (uint64_t)status.f_bavail * status.f_frsize : UNLIMITED;
	reserve->space_measured = now;
	if (status.f_type != TMPFS_MAGIC && status.f_type != RAMFS_MAGIC) {
		reserve->free_memory = UNLIMITED;
	} else if (now - reserve->memory_measured >= MEMORY_PERIOD) {
		reserve->free_memory = free_memory();
		reserve->memory_measured = now;
	}
}

uint64_t disk_reserve_free_space(struct disk_reserve *reserve, int file)
{
	uint64_t now = read_nanoseconds(CLOCK_MONOTONIC);

	if (now - reserve->space_measured >= SPACE_PERIOD)
		measure(reserve, file, now);
	return MIN(reserve->free_space, reserve->free_memory);
}

void disk_reserve_init(struct disk_reserve *reserve, int file)
{
	struct stat status;

	*reserve = (struct disk_reserve){ 0 };
	if (fstat(file, &status) || !S_ISREG(status.st_mode))
		return;

	uint64_t space = disk_reserve_free_space(reserve, file);

	reserve->size = MIN(space / 4, LARGEST_RESERVE);
}

bool disk_reserve_take(struct disk_reserve *reserve, int file, uint64_t size)
{
	if (!reserve->size)
		return true;
	if (disk_reserve_free_space(reserve, file) <
	    MIN(reserve->size, reserve->written + size) + size)
		return false;
	reserve->written += size;
	reserve->free_space -= size;
	reserve->free_memory -= size;
	return true;
}

const char *write_error_text(int error)
{
	return error == ERROR_DISK_RESERVE
		       ? "No space left on device but a reserve for other programs"
		       : strerror(error);
}
