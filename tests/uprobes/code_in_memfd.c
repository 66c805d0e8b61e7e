/* Like .NET, it maps parts of one large memfd twice: to write code, and to run it. */
#define _GNU_SOURCE
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PARTS 8

typedef int caller(int (*function)(void));

extern const char __start_pattern[], __stop_pattern[];

__attribute__((noipa, section("pattern"))) static int call(int (*function)(void))
{
	return function() + 1;
}

int main(void)
{
	const size_t size = __stop_pattern - __start_pattern;
	int fd = memfd_create("code", 0);
	caller *copies[PARTS];

	if (ftruncate(fd, (PARTS + 1L) << 30))
		return 1;
	for (int i = 0; i < PARTS; i++) {
		off_t offset = (i + 1L) << 30;

		memcpy(mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, offset), call, size);
		copies[i] = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_SHARED, fd, offset);
	}
	for (int i = 0; i < PARTS; i++)
		copies[i](getppid);
	return 0;
}
