/* Puts terminal controls and invalid UTF-8 wherever a tracer might copy them from. */
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "support.h"

#define AWKWARD "a\033[31m\a\r\x9b\xff\"z"

int main(void)
{
	struct sockaddr_un address = { AF_UNIX, "socket-" AWKWARD };
	int file = open(AWKWARD, O_RDWR | O_CREAT, 0600);
	char buffer[64];

	REQUIRE(prctl(PR_SET_NAME, AWKWARD) == 0);
	REQUIRE(write(file, AWKWARD, strlen(AWKWARD)) > 0);
	REQUIRE(pread(file, buffer, sizeof(buffer), 0) > 0);
	REQUIRE(symlink(AWKWARD, "link") == 0 && readlink("link", buffer, sizeof(buffer)) > 0);
	REQUIRE(bind(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, sizeof(address)) == 0);
	execle("/bin/true", AWKWARD, NULL, (char *[]){ "NAME=" AWKWARD, NULL });
	return 1;
}
