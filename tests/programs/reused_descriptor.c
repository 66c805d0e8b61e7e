/*
 * One descriptor number is a file, a socket and another file in turn, faster than /proc can tell.
 */
#include <sys/socket.h>

#include "support.h"

int main(void)
{
	for (int i = 0; i < 200; i++) {
		int fd = i % 3 == 1 ? socket(AF_UNIX, SOCK_DGRAM, 0)
				    : open(i % 3 ? "second" : "first", O_CREAT | O_WRONLY, 0600);

		REQUIRE(fd == 3);
		lseek(fd, i, SEEK_SET);
		close(fd);
	}
	return 0;
}
