/* taking_turns COUNT: two processes on different CPUs take turns to make calls 1 to COUNT. */
#include <sys/socket.h>

#include "support.h"

static void take_turns(int peer, long first, long last)
{
	char token = 0;

	move_to_cpu(first);
	for (long number = first; number <= last; number += 2) {
		if (number > 1)
			REQUIRE(read(peer, &token, 1) == 1);
		numbered_call(number);
		REQUIRE(write(peer, &token, 1) == 1);
	}
}

int main(int argc, char **argv)
{
	int ends[2];

	REQUIRE(argc == 2 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	if (fork() == 0) {
		take_turns(ends[1], 2, atol(argv[1]));
		return 0;
	}
	take_turns(ends[0], 1, atol(argv[1]));
	wait(NULL);
	return 0;
}
