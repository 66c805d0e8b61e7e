/*
 *	moving_bytes		moves a different number of bytes in each way that there is
 *	moving_bytes COUNT	writes a byte to each of COUNT pipes, and to "busy" in between
 */
#include <arpa/inet.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "support.h"

static char bytes[1000];

static int create(const char *name)
{
	return open(name, O_RDWR | O_CREAT, 0600);
}

static void use_files(void)
{
	int source = create("source"), target = create("target"), ends[2];
	struct iovec halves[] = { { bytes, 100 }, { bytes, 200 } };

	REQUIRE(write(source, bytes, 1000) == 1000 && writev(source, halves, 2) == 300);
	REQUIRE(pread(source, bytes, 1000, 1293) == 7);
	REQUIRE(sendfile(target, source, &(off_t){ 0 }, 20) == 20);
	REQUIRE(copy_file_range(source, &(off_t){ 0 }, target, NULL, 400, 0) == 400);
	REQUIRE(pipe(ends) == 0 && splice(source, &(off_t){ 0 }, ends[1], NULL, 50, 0) == 50);
	REQUIRE(read(ends[0], bytes, 1000) == 50);

	/* The same number for another file. */
	close(source);
	REQUIRE(create("later") == source && write(source, bytes, 9) == 9);
}

static void use_sockets(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int server = socket(AF_INET, SOCK_DGRAM, 0), client = socket(AF_INET, SOCK_DGRAM, 0);
	struct iovec parts[] = { { bytes, 11 }, { bytes, 22 } };
	struct mmsghdr messages[] = { { { .msg_iov = parts, .msg_iovlen = 1 } },
				      { { .msg_iov = parts + 1, .msg_iovlen = 1 } } };

	REQUIRE(bind(server, (void *)&address, sizeof(address)) == 0);
	REQUIRE(getsockname(server, (void *)&address, &(socklen_t){ sizeof(address) }) == 0);
	REQUIRE(connect(client, (void *)&address, sizeof(address)) == 0);
	REQUIRE(sendmmsg(client, messages, 2, 0) == 2 && send(client, bytes, 5, 0) == 5);
	REQUIRE(recvmmsg(server, messages, 2, 0, NULL) == 2 && recv(server, bytes, 99, 0) == 5);
	printf("%d\n", ntohs(address.sin_port));
}

static void use_many_pipes(int count)
{
	int busy = create("busy"), ends[2];

	for (int i = 0; i < count; i++) {
		REQUIRE(pipe(ends) == 0 && write(ends[1], bytes, 1) == 1);
		close_range(ends[0], ends[1], 0);
		if (i % 1000 == 0)
			REQUIRE(pwrite(busy, bytes, 100, 0) == 100);
	}
}

int main(int argc, char **argv)
{
	if (argc == 2) {
		use_many_pipes(atoi(argv[1]));
	} else {
		use_files();
		use_sockets();
	}
	return 0;
}
