/* Sends 1,000 bytes from 127.0.0.1 to 127.0.0.2, and prints the server's port and the client's. */
#include <arpa/inet.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static int bound_socket(const char *host, struct sockaddr_in *address)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(*address);

	*address = (struct sockaddr_in){ .sin_family = AF_INET, .sin_addr = { inet_addr(host) } };
	if (bind(fd, (struct sockaddr *)address, size) ||
	    getsockname(fd, (struct sockaddr *)address, &size))
		return -1;
	return fd;
}

int main(void)
{
	struct sockaddr_in to, from;
	int server = bound_socket("127.0.0.2", &to), client = bound_socket("127.0.0.1", &from);
	char bytes[1000] = "";

	if (listen(server, 1) || connect(client, (struct sockaddr *)&to, sizeof(to)))
		return 1;

	int accepted = accept(server, NULL, NULL);

	if (write(client, bytes, sizeof(bytes)) < 0 || read(accepted, bytes, sizeof(bytes)) < 0)
		return 1;
	printf("%d %d\n", ntohs(to.sin_port), ntohs(from.sin_port));
	return 0;
}
