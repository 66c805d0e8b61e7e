/* Passes strings that are hard to read from the kernel: never touched, or at a mapping's end. */
#include "support.h"

static char *string_at_end_of_mapping(const char *string)
{
	char *pages =
		mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(pages != MAP_FAILED && munmap(pages + PAGE, PAGE) == 0);
	return strcpy(pages + PAGE - strlen(string) - 1, string);
}

int main(void)
{
	int ends[2];

	REQUIRE(pipe(ends) == 0);
	open(cold_string("cold-name.txt"), O_RDONLY);
	REQUIRE(write(ends[1], cold_string("cold-bytes"), 10) == 10);
	rename(cold_string("cold-old"), cold_string("cold-new"));
	open(string_at_end_of_mapping("edge.txt"), O_RDONLY);
	return 0;
}
