/* inotify and fanotify. */
#include <sys/fanotify.h>
#include <sys/inotify.h>

#include "file_support.h"

int main(void)
{
	enter_scratch_directory();

	int directory = open(".", O_RDONLY);
	int fd = CALL(SYS_inotify_init);
	int watch = CALL(SYS_inotify_add_watch, DIRTY(fd), ".", IN_CREATE | IN_CLOSE);

	CALL(SYS_inotify_init1, DIRTY(IN_NONBLOCK | IN_CLOEXEC));
	CALL(SYS_inotify_rm_watch, fd, DIRTY(watch));
	CALL(SYS_inotify_rm_watch, -1, -2);

	FAIL_CALLS(EPERM, SYS_inotify_init1, SYS_fanotify_init, SYS_fanotify_mark);
	CALL(SYS_fanotify_init, FAN_CLASS_CONTENT | FAN_CLOEXEC, O_RDWR | O_CLOEXEC);
	CALL(SYS_fanotify_mark, fd, FAN_MARK_ADD, FAN_OPEN, directory, "file");
	CALL(SYS_fanotify_mark, fd, FAN_MARK_FLUSH, 0, DIRTY(AT_FDCWD), UNREADABLE);
	CALL(SYS_fanotify_mark, fd, FAN_MARK_MOUNT | FAN_MARK_FILESYSTEM, 0, -2, LONG_NAME);
	for (uint64_t flags = 0; flags != NO_MORE_FLAGS; flags = next_flags(flags, 33)) {
		CALL(SYS_inotify_init1, flags);
		CALL(SYS_inotify_add_watch, -1, NULL, flags);
		CALL(SYS_fanotify_init, flags, flags);
		CALL(SYS_fanotify_mark, -1, flags, flags, DIRTY(FAN_NOFD), NULL);
	}
	remove_scratch_directory();
	return 0;
}
