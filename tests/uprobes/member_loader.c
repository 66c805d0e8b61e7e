/*
 * Maps libraries that need no relocation from within one file, and calls their entry points.
 * Usage: member_loader FILE OFFSET...
 */
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096
#define ROOM (1 << 20)

typedef int entry_point(int (*call_back)(int), int number);

__attribute__((noipa)) static int call_back(int number)
{
	return number + !getppid();
}

static entry_point *load(int fd, off_t start)
{
	char *base = mmap(NULL, ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	if (pread(fd, &header, sizeof(header), start) <= 0)
		exit(2);
	for (int i = 0; i < header.e_phnum; i++) {
		if (pread(fd, &segment, sizeof(segment),
			  start + header.e_phoff + i * sizeof(segment)) <= 0)
			exit(2);

		size_t before = segment.p_vaddr % PAGE;
		int access = PROT_READ | (segment.p_flags & PF_X ? PROT_EXEC : 0) |
			     (segment.p_flags & PF_W ? PROT_WRITE : 0);

		if (segment.p_type == PT_LOAD && segment.p_filesz &&
		    mmap(base + segment.p_vaddr - before, before + segment.p_filesz, access,
			 MAP_PRIVATE | MAP_FIXED, fd,
			 start + segment.p_offset - before) == MAP_FAILED)
			exit(2);
	}
	return (entry_point *)(base + header.e_entry);
}

int main(int argc, char **argv)
{
	int fd = open(argv[1], O_RDONLY);

	for (int i = 2; i < argc; i++)
		printf("%d\n", load(fd, atol(argv[i]))(call_back, i));
	return 0;
}
