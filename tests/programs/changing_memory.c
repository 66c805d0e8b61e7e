/* Changes the memory of its calls, so that reading it too early or too late shows wrong bytes. */
#include <sys/stat.h>

#include "support.h"

static char name[] = "fifo-before";

static void *rename_and_write(void *unused)
{
	wait_until_blocked(getpid());
	strcpy(name, "overwritten");
	REQUIRE(write(open("fifo-before", O_WRONLY), "fresh", 5) == 5);
	return unused;
}

int main(void)
{
	char buffer[] = "stale";
	pthread_t writer;

	REQUIRE(mkfifo(name, 0600) == 0);
	writer = start_thread(rename_and_write, NULL);
	REQUIRE(read(open(name, O_RDONLY), buffer, 5) == 5);
	*(volatile char *)buffer = 'X';
	return pthread_join(writer, NULL);
}
