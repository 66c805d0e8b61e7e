/* A 32-bit program whose calls have other numbers, registers and layouts than 64-bit ones. */
#include <linux/net.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "support.h"

int main(void)
{
	struct iovec parts[] = { { "ab", 2 }, { "cde", 3 } };
	struct timespec pause = { 0, 1000 };
	int pair[2], file = (int)syscall(SYS_open, "file", O_CREAT | O_RDWR | O_LARGEFILE, 0600);
	long arguments[] = { AF_UNIX, SOCK_STREAM, 0, (long)pair };
	char *argv[] = { "true", "32", NULL };

	syscall(SYS_writev, file, parts, 2);
	syscall(SYS_pwrite64, file, "x", 1, 5, 1);
	syscall(SYS_nanosleep, &pause, NULL);
	syscall(SYS_socketcall, SYS_SOCKETPAIR, arguments);
	syscall(SYS_lseek, -1, -2, SEEK_CUR);
	syscall(SYS_execve, "/bin/true", argv, NULL);
	return 1;
}
