/*
 * map_file USER OWNER AGE: makes its /tmp/perf-PID.map, gives it that owner and age in seconds,
 * becomes USER, and prints its pid. It makes a call from generated code, and again for each line.
 */
#include <sys/stat.h>
#include <time.h>

#include "support.h"

/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
static const char code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";

static void callee(void)
{
	labelled_call("generated");
}

int main(int argc, char **argv)
{
	char path[64];

	REQUIRE(argc == 4);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	unlink(path);

	int map = open(path, O_WRONLY | O_CREAT | O_EXCL, 0644);
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct timespec past = { time(NULL) - atol(argv[3]) };

	REQUIRE(dprintf(map, "%lx %zx made_at_run_time\n", (long)page, sizeof(code)) > 0);
	REQUIRE(!atol(argv[3]) || !futimens(map, (struct timespec[]){ past, past }));
	REQUIRE(!fchown(map, atoi(argv[2]), -1) && !setuid(atoi(argv[1])));
	memcpy(page, code, sizeof(code));
	REQUIRE(!mprotect(page, PAGE, PROT_READ | PROT_EXEC));
	do {
		((void (*)(void (*)(void)))page)(callee);
		printf("%d\n", getpid());
		fflush(stdout);
	} while (getchar() != EOF);
	return 0;
}
