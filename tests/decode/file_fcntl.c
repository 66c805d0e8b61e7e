/* fcntl and flock. */
#include <signal.h>
#include <sys/file.h>

#include "file_support.h"

#define FIRST_LINUX_COMMAND 1024
#define DUPFD_QUERY 1027
#define GETDELEG 1039
#define SETDELEG 1040

/* The commands whose results have names. */
static void results(int fd)
{
	int memory = memfd_create("sealed", MFD_ALLOW_SEALING);

	CALL(SYS_fcntl, DIRTY(fd), DIRTY(F_DUPFD), 20);
	CALL(SYS_fcntl, fd, F_DUPFD_CLOEXEC, 20);
	CALL(SYS_fcntl, 20, DUPFD_QUERY, 21);
	CALL(SYS_fcntl, 20, F_GETFD);
	CALL(SYS_fcntl, 21, F_GETFD);
	CALL(SYS_fcntl, -1, F_GETFD);
	CALL(SYS_fcntl, fd, F_SETFL, O_APPEND | O_NONBLOCK);
	CALL(SYS_fcntl, fd, F_GETFL);
	CALL(SYS_fcntl, -1, F_GETFL);
	CALL(SYS_fcntl, fd, F_GETLEASE);
	CALL(SYS_fcntl, fd, F_SETOWN, getpid());
	CALL(SYS_fcntl, fd, F_GETOWN);
	CALL(SYS_fcntl, fd, F_GETOWN_EX, edge_alloc(sizeof(struct f_owner_ex)));
	for (int signal = 0; signal <= 64; signal += 8) {
		CALL(SYS_fcntl, fd, F_SETSIG, signal);
		CALL(SYS_fcntl, fd, F_GETSIG);
	}
	CALL(SYS_fcntl, memory, F_GET_SEALS);
	CALL(SYS_fcntl, memory, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK);
	CALL(SYS_fcntl, memory, F_GET_SEALS);
}

static void locks(int fd)
{
	struct flock *lock = EDGE_NEW(struct flock, .l_type = F_WRLCK, .l_start = 1, .l_len = 2);

	CALL(SYS_fcntl, fd, F_SETLKW, lock);
	CALL(SYS_fcntl, fd, F_OFD_SETLK, lock);
	CALL(SYS_fcntl, fd, F_OFD_GETLK, lock);
	CALL(SYS_fcntl, fd, F_GETLK, lock);
	CALL(SYS_fcntl, -1, F_GETLK, lock);
	CALL(SYS_flock, fd, DIRTY(LOCK_EX | LOCK_NB));
}

static void every_command(void)
{
	char *bytes = edge_pattern(32);

	for (int i = -1; i < 44; i++) {
		for (int first = 0; first <= FIRST_LINUX_COMMAND; first += FIRST_LINUX_COMMAND) {
			CALL(SYS_fcntl, -1, first + i, 0);
			CALL(SYS_fcntl, -1, first + i, DIRTY(-2));
			CALL(SYS_fcntl, -1, first + i, bytes);
			CALL(SYS_fcntl, -1, first + i, bytes + 25);
		}
	}
}

static void every_value(void)
{
	for (uint64_t flags = 0; flags != NO_MORE_FLAGS; flags = next_flags(flags, 33)) {
		CALL(SYS_fcntl, -1, F_SETFD, flags);
		CALL(SYS_fcntl, -1, F_NOTIFY, flags);
		CALL(SYS_fcntl, -1, F_ADD_SEALS, flags);
		CALL(SYS_flock, -1, flags);
	}
	for (short i = -1; i < 10; i++) {
		short delegation[] = { i, 0, i, 0 };

		CALL(SYS_fcntl, -1, F_SETLEASE, i);
		CALL(SYS_fcntl, -1, F_SETLK, EDGE_NEW(struct flock, .l_type = i, .l_whence = i));
		CALL(SYS_fcntl, -1, F_SETOWN_EX, EDGE_NEW(struct f_owner_ex, .type = i, .pid = -i));
		CALL(SYS_fcntl, -1, F_SET_RW_HINT, &(uint64_t){ i });
		CALL(SYS_fcntl, -1, SETDELEG, delegation);
		CALL(SYS_fcntl, -1, GETDELEG, delegation);
	}
}

int main(void)
{
	enter_scratch_directory();

	int fd = create_file("file", "text");

	results(fd);
	locks(fd);
	remove_scratch_directory();

	every_command();
	FAKE_CALLS(SYS_fcntl);
	every_command();
	every_value();
	return 0;
}
