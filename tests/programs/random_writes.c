/*
 * random_writes COUNT: prints its pid, and passes COUNT pages that do not compress to pwrite. Then
 * it prints "done", and ends at the next byte of its input, or at the end of that.
 */
#include <sys/random.h>

#include "support.h"

int main(int argc, char **argv)
{
	static char page[PAGE];
	int sink = open("/dev/null", O_WRONLY);

	REQUIRE(argc == 2 && sink >= 0);
	printf("%d\n", getpid());
	fflush(stdout);
	for (long i = 0; i < atol(argv[1]); i++) {
		REQUIRE(getrandom(page, sizeof(page), 0) == sizeof(page));
		REQUIRE(pwrite(sink, page, sizeof(page), i) == sizeof(page));
	}
	announce("done");
	getchar();
	return 0;
}
