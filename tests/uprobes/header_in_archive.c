/* Preloaded, it maps a program's first page anew, from the second page of the file `pack`. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((constructor)) static void map_anew(void)
{
	long page = getpagesize();

	if (mmap((void *)(getauxval(AT_PHDR) & -page), page, PROT_READ, MAP_PRIVATE | MAP_FIXED,
		 open("pack", O_RDONLY), page) == MAP_FAILED)
		exit(2);
}
