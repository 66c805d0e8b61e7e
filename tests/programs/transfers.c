/* Sends and receives through buffers, iovecs and messages, some of them unreadable or empty. */
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "support.h"

int main(void)
{
	static char room[2][8];
	struct iovec out[] = { { "ab", 2 }, { "cde", 3 }, { NULL, 4 }, { "z", 1 } };
	struct iovec in[] = { { room[0], 1 }, { room[1], 8 } };
	struct mmsghdr sent[3] = { { { .msg_iov = out, .msg_iovlen = 2 } },
				   { { .msg_iov = out, .msg_iovlen = 0 } },
				   { { .msg_iov = out + 2, .msg_iovlen = 1 } } };
	struct mmsghdr received = { { .msg_iov = in, .msg_iovlen = 2 } };
	int null = open("/dev/null", O_WRONLY), pair[2];

	REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
	REQUIRE(writev(null, out, 4) == 10);
	REQUIRE(sendmmsg(pair[0], sent, 3, 0) == 2);
	REQUIRE(recvmmsg(pair[1], &received, 1, 0, NULL) == 1);
	REQUIRE(readv(pair[1], in, 2) == 0);
	REQUIRE(sendmsg(pair[0], &sent[0].msg_hdr, 0) == 5);
	REQUIRE(readv(pair[1], in, 2) == 5);
	return 0;
}
