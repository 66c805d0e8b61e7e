/* The status of file systems. */
/* also: -s 1 */
#include <linux/magic.h>
#include <sys/statfs.h>

#include "file_support.h"

#define FLAGS_ARE_VALID 0x20

int main(void)
{
	static const unsigned long types[] = {
		0, EXT4_SUPER_MAGIC, BTRFS_SUPER_MAGIC, 0x2fc12fc1, 0x50494446, DIRTY(TMPFS_MAGIC),
	};
	struct statfs *status = edge_alloc(sizeof(*status));

	CALL(SYS_statfs, "/proc", status);
	CALL(SYS_statfs, "", status);
	CALL(SYS_statfs, "/", NULL);
	CALL(SYS_fstatfs, DIRTY(open("/dev/null", O_RDONLY)), status);
	CALL(SYS_fstatfs, -1, status);
	CALL(SYS_ustat, 0, edge_alloc(32));
	CALL(SYS_sysfs, 1, "proc");
	CALL(SYS_sysfs, 2, -1, NULL);
	CALL(SYS_sysfs, 3);

	FAKE_CALLS(SYS_statfs, SYS_ustat);
	status = edge_pattern(sizeof(*status));
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		status->f_type = (long)types[i];
		CALL(SYS_statfs, "/", status);
	}
	for (uint64_t flags = 0; flags != NO_MORE_FLAGS; flags = next_flags(flags, 64)) {
		status->f_flags = (long)(flags | FLAGS_ARE_VALID);
		CALL(SYS_statfs, "/", status);
	}
	CALL(SYS_statfs, "/", edge_pattern(sizeof(*status) - 1));
	CALL(SYS_ustat, DIRTY(0x87654321), edge_pattern(32));
	CALL(SYS_ustat, 0x801, edge_pattern(31));
	return 0;
}
