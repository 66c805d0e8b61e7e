/* Sends a byte from 127.0.0.2 to 127.0.0.3 over TCP, and prints the two ports. */
#include <arpa/inet.h>

#include "support.h"

static int bound_socket(const char *host, struct sockaddr_in *address)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(*address);

	*address = (struct sockaddr_in){ AF_INET, 0, { inet_addr(host) } };
	REQUIRE(bind(fd, (struct sockaddr *)address, size) == 0);
	REQUIRE(getsockname(fd, (struct sockaddr *)address, &size) == 0);
	return fd;
}

int main(void)
{
	struct sockaddr_in from, to;
	int client = bound_socket("127.0.0.2", &from), server = bound_socket("127.0.0.3", &to);
	char byte = 'x';

	REQUIRE(listen(server, 1) == 0);
	REQUIRE(connect(client, (struct sockaddr *)&to, sizeof(to)) == 0);

	int peer = accept(server, NULL, NULL);

	REQUIRE(write(client, &byte, 1) == 1);
	REQUIRE(read(peer, &byte, 1) == 1);
	printf("%d %d\n", ntohs(from.sin_port), ntohs(to.sin_port));
	labelled_call("loopback-done");
	return 0;
}
