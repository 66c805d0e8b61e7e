/* Requests to files and file systems. */
#include <linux/fiemap.h>
#include <linux/fs.h>

#include "ioctl.h"

#define SHUTDOWN _IOR('X', 125, uint32_t)
#define GET_UUID _IOC(_IOC_READ, 0x15, 0, 17)
#define GET_SYSFS_PATH _IOC(_IOC_READ, 0x15, 1, 129)
#define GET_METADATA _IOC(_IOC_READ | _IOC_WRITE, 0x15, 2, 16)

/* Each list says that it has `count` elements, of which `present` are mapped. */
static void try_lists(unsigned int count, unsigned int present)
{
	struct file_dedupe_range *range =
		filled(sizeof(*range) + present * sizeof(range->info[0]), 0, 0);

	range->dest_count = count;
	IOCTL(FIDEDUPERANGE, range);

	struct fiemap *map = filled(sizeof(*map) + present * sizeof(map->fm_extents[0]), 3, 7);

	map->fm_mapped_extents = count;
	IOCTL(FS_IOC_FIEMAP, map);
}

static void requests(void)
{
	TRY_REQUESTS(0, FS_IOC_GETFLAGS, FS_IOC_SETFLAGS, FS_IOC32_GETFLAGS, FS_IOC32_SETFLAGS,
		     FS_IOC_FSGETXATTR, FS_IOC_FSSETXATTR, FS_IOC_FIEMAP, FICLONE, FICLONERANGE,
		     FIDEDUPERANGE, FITRIM, FIFREEZE, FITHAW, FS_IOC_GETFSLABEL, FS_IOC_SETFSLABEL,
		     SHUTDOWN, GET_UUID, GET_SYSFS_PATH, GET_METADATA);
	for (unsigned int count = 1; count <= 4; count++)
		try_lists(count, count);
	try_lists(2, 1);
}

int main(void)
{
	return fail_then_succeed(requests);
}
