/* The paths and descriptors by which a call is selected, and those that do not count. */
/* also: -P /dev/full */
/* also: -e trace-fds=77 */
/*
 * differs with -P /dev/full or -e trace-fds=77: ^(--- (?:stopped by )?SIG(?:STOP|CONT) .*)
 * -- with a filter, no execve marks where the command starts
 */
#include <fcntl.h>
#include <linux/mount.h>

#include "support.h"

#define PATH "/dev/full"
#define FD 77

enum {
	STATMOUNT = 457
};

int main(void)
{
	struct mount_attr attributes = { .attr_set = MOUNT_ATTR_IDMAP, .userns_fd = FD };
	uint32_t request[6] = { sizeof(request), FD };

	REQUIRE(dup2(open(PATH, O_RDONLY), FD) == FD);
	FAIL_CALLS(EPERM, SYS_symlink, SYS_symlinkat, SYS_fanotify_mark, SYS_fsconfig, SYS_mq_open,
		   SYS_mq_unlink, SYS_mount_setattr, STATMOUNT, SYS_fcntl);

	CALL(SYS_symlink, PATH, "link");
	CALL(SYS_symlink, "target", PATH);
	CALL(SYS_symlinkat, PATH, -1, "link");
	CALL(SYS_symlinkat, "target", FD, "link");
	CALL(SYS_fanotify_mark, FD, 0, 0, -1, "file");
	CALL(SYS_fanotify_mark, -1, 0, 0, FD, "file");
	CALL(SYS_fanotify_mark, -1, 0, 0, -1, PATH);
	CALL(SYS_fsconfig, FD, FSCONFIG_SET_FLAG, "key");
	CALL(SYS_fsconfig, -1, FSCONFIG_SET_FD, "key", NULL, FD);
	CALL(SYS_fsconfig, -1, FSCONFIG_SET_PATH, "key", PATH, -1);
	CALL(SYS_fcntl, -1, 1027 /* F_DUPFD_QUERY */, FD);
	CALL(SYS_mq_open, PATH, O_RDONLY);
	CALL(SYS_mq_unlink, PATH);
	CALL(SYS_mount_setattr, -1, "mount", 0, &attributes, sizeof(attributes));
	CALL(STATMOUNT, request);
	return 0;
}
