/* Makes a descriptor of each kind, and passes each to fsync(), which shows it. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <signal.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "support.h"

static int show(int fd)
{
	REQUIRE(fd >= 0);
	fsync(fd);
	return fd;
}

static void files(void)
{
	int ends[2], gone = open("gone", O_CREAT | O_WRONLY, 0600);

	REQUIRE(unlink("gone") == 0 && mkdir("a <b>", 0700) == 0 && pipe(ends) == 0);
	show(gone);
	show(ends[0]);
	show(open("a <b>/\"c\"\n\377", O_CREAT | O_WRONLY, 0600));
	show(open("/", O_RDONLY));
	show(open("/proc/self", O_RDONLY));
	show(open("/proc/self/ns/net", O_RDONLY));
	show(open("/dev/null", O_RDONLY));
	show(open("/dev/ptmx", O_RDWR | O_NOCTTY));
	show(open(".", O_TMPFILE | O_WRONLY, 0600));
	show(memfd_create("in memory", 0));
}

static void special_files(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGCHLD);
	show(signalfd(-1, &signals, 0));
	show(eventfd(0, 0));
	show(eventfd(26, EFD_SEMAPHORE));
	show(epoll_create1(0));
	show((int)syscall(SYS_pidfd_open, getpid(), 0));
}

/* strace remembers the first thing it learns of a socket, so each is shown in one state only. */
static void connected(int type, void *address, socklen_t size)
{
	int family = ((struct sockaddr *)address)->sa_family;
	int server = socket(family, type, 0), client = socket(family, type, 0);

	REQUIRE(bind(server, address, size) == 0 && getsockname(server, address, &size) == 0);
	REQUIRE(type != SOCK_STREAM || listen(server, 1) == 0);
	REQUIRE(connect(client, address, size) == 0);
	if (type == SOCK_STREAM)
		show(accept(server, NULL, NULL));
	show(server);
	show(client);
}

static void sockets(void)
{
	struct sockaddr_nl netlink = { .nl_family = AF_NETLINK };
	struct sockaddr_un named = { AF_UNIX, "socket" }, abstract = { AF_UNIX, "" };
	int route = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE), pair[2];

	for (int type = SOCK_STREAM; type <= SOCK_DGRAM; type++) {
		struct sockaddr_in in = { .sin_family = AF_INET,
					  .sin_addr = { htonl(INADDR_LOOPBACK) } };
		struct sockaddr_in6 in6 = { .sin6_family = AF_INET6,
					    .sin6_addr = in6addr_loopback };

		connected(type, &in, sizeof(in));
		connected(type, &in6, sizeof(in6));
		show(socket(AF_INET, type, 0));
		REQUIRE(socketpair(AF_UNIX, type, 0, pair) == 0);
		show(pair[0]);
	}
	connected(SOCK_STREAM, &named, sizeof(named));
	connected(SOCK_STREAM, &abstract,
		  offsetof(struct sockaddr_un, sun_path) + 1 +
			  sprintf(abstract.sun_path + 1, "spoor %d", getpid()));
	REQUIRE(bind(route, (struct sockaddr *)&netlink, sizeof(netlink)) == 0);
	show(route);
	show(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
}

int main(void)
{
	files();
	special_files();
	sockets();
	return 0;
}
