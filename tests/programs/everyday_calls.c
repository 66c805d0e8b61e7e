/* A few calls of each class, some of which fail, that are the same on every run. */
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>

#include "support.h"

int main(void)
{
	static const char text[] = "The quick brown fox jumps over the lazy dog.\n";
	int file = open("notes.txt", O_RDWR | O_CREAT | O_EXCL, 0600);
	char buffer[100];
	struct stat status;

	REQUIRE(write(file, text, strlen(text)) > 0);
	REQUIRE(pread(file, buffer, sizeof(buffer), 0) > 0);
	REQUIRE(stat("notes.txt", &status) == 0);
	REQUIRE(close(file) == 0 && unlink("notes.txt") == 0);
	REQUIRE(open("missing.txt", O_RDONLY) < 0);
	REQUIRE(close(file) < 0);
	REQUIRE(close(socket(AF_UNIX, SOCK_STREAM, 0)) == 0);
	REQUIRE(nanosleep(&(struct timespec){ .tv_nsec = 1000 }, NULL) == 0);
	REQUIRE(signal(SIGUSR1, SIG_IGN) != SIG_ERR);
	getuid();
	return 0;
}
