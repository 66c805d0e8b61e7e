/*
 * usage: data_reader FILE
 * Follows orders, each a letter. After each, it prints how many bytes of the mapping
 * differ from the file.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096

int main(int argc, char **argv)
{
	int fd = open(argv[1], O_RDONLY);
	size_t size = lseek(fd, 0, SEEK_END) & -PAGE, wrong;
	char *file = malloc(size), *mapped = file;

	if (pread(fd, file, size, 0) != (ssize_t)size)
		return 1;
	for (int order; (order = getchar()) != EOF;) {
		if (order == 'm')
			mapped = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
		else if (order == 'w')
			mprotect(mapped = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE, fd, 0), size,
				 PROT_READ);
		else if (order == 'u')
			munmap(mapped + (size -= PAGE), PAGE);
		else if (order == 'a')
			madvise(mapped, PAGE, MADV_RANDOM);
		else if (order == 'r')
			mapped = mremap(mapped = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0),
					PAGE, size, MREMAP_MAYMOVE);
		else if (order == 'f' && fork())
			return wait(NULL) < 0;
		wrong = 0;
		for (size_t i = 0; i < size; i++)
			wrong += mapped[i] != file[i];
		printf("%zu\n", wrong);
		fflush(stdout);
	}
}
