/* Makes a call for each kind of value that docs/json.md describes. */
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "../decode/support.h"

int main(void)
{
	struct iovec parts[] = { { "abcdefgh", 8 }, { (void *)16, 1 } };
	struct timespec invalid_time = { -1, 2 };
	struct pollfd polled = { 50, POLLOUT };
	struct sockaddr_storage name;
	struct stat status;
	int name_size = sizeof(name), wait_status;

	CALL(SYS_kill, DIRTY(-0x7ffffff0), 0);
	CALL(SYS_ftruncate, -1, -1L);
	CALL(SYS_lseek, -1, -(1L << 40), SEEK_END);
	CALL(SYS_fadvise64, -1, 0, 0, 99);
	CALL(SYS_mprotect, 0x1001, 0, PROT_READ | 0x100);
	CALL(SYS_dup3, -1, -1, 0);
	CALL(SYS_writev, -1, parts, 2);
	CALL(SYS_nanosleep, &invalid_time, NULL);
	CALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){ 0x4002 }, NULL, 8);

	REQUIRE(dup2(open("/dev/full", O_WRONLY), 50) == 50);
	CALL(SYS_poll, &polled, 1, 0);
	CALL(SYS_fstat, 50, &status);

	REQUIRE(dup2(socket(AF_INET, SOCK_DGRAM, 0), 51) == 51);
	CALL(SYS_getsockname, 51, &name, &name_size);

	if (!fork())
		_exit(3);
	CALL(SYS_wait4, -1, &wait_status, 0, NULL);
	return 0;
}
