/*
 * usage: copier WAY [wait]
 * Copies its own code in one of the ways that real programs do, and then runs it. With "wait", it
 * waits for a line before it copies and before it runs, and prints one each time.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

/* The pages between these two are what it moves. */
#define MOVED __attribute__((noipa, section("moved"), aligned(16)))
extern char __start_moved[], __stop_moved[];
__asm__(".pushsection moved, \"ax\"\n .balign 4096\n .popsection");

MOVED long mix(long x)
{
	return (x * 0x123456789 + 0x987654321) ^ x >> 7;
}

MOVED int serve(int n)
{
	return access("request", F_OK) + n;
}

MOVED int dispatch(int n)
{
	return serve(n) * 3;
}

__asm__(".pushsection moved, 1, \"ax\"\n .balign 4096\n .popsection");

static char *copy_of(const void *from, size_t size, size_t shift)
{
	return memcpy((char *)mmap(NULL, size + shift, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0) +
			      shift,
		      from, size);
}

static void by_mremap(char *text, size_t size)
{
	char *copy = copy_of(text, size, 0);

	mprotect(copy, size, PROT_READ | PROT_EXEC);
	mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text);
}

static void in_place(char *text, size_t size, int first, int then)
{
	char *copy = copy_of(text, size, 24);

	memcpy(mmap(text, size, first, ANONYMOUS | MAP_FIXED, -1, 0), copy, size);
	if (then != first)
		mprotect(text, size, then);
}

static void by_file(char *text, size_t size, int sharing)
{
	int fd = memfd_create("text", 0);

	if (write(fd, text, size) != (ssize_t)size)
		abort();
	mmap(text, size, PROT_READ | PROT_EXEC, sharing | MAP_FIXED, fd, 0);
}

static void await(const char *line, int argc)
{
	if (argc < 3)
		return;
	puts(line);
	fflush(stdout);
	while (getchar() > '\n')
		continue;
}

int main(int argc, char **argv)
{
	char *text = (char *)((unsigned long)__start_moved & -PAGE);
	size_t size = (__stop_moved - text + PAGE - 1) & -PAGE;
	long (*volatile function)(long) = mix;
	char *executable =
		strcmp(argv[1], "jit")
			? NULL
			: mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, ANONYMOUS, -1, 0);

	await("started", argc);
	if (!strcmp(argv[1], "mremap")) {
		by_mremap(text, size);
	} else if (!strcmp(argv[1], "mprotect")) {
		in_place(text, size, PROT_READ | PROT_WRITE, PROT_READ | PROT_EXEC);
	} else if (!strcmp(argv[1], "writable")) {
		in_place(text, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			 PROT_READ | PROT_WRITE | PROT_EXEC);
	} else if (!strncmp(argv[1], "memfd", 5)) {
		by_file(text, size, argv[1][5] ? MAP_SHARED : MAP_PRIVATE);
	} else if (!strcmp(argv[1], "jit")) {
		function = memcpy(executable + 100, mix, 48);
	} else {
		char *copy = copy_of(mix, 48, 100);

		mprotect(copy - 100, PAGE, PROT_READ | PROT_EXEC);
		function = (void *)copy;
	}
	await("copied", argc);
	printf("%ld %d\n", function(1000), dispatch(5));
}
