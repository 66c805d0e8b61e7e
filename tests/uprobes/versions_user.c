/* Calls each NAME@VERSION of a library with 0, 1 and 2, and prints the argument and the result. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	void *library = dlopen(argv[1], RTLD_NOW);

	for (int i = 2; i < argc; i++) {
		const char *name = strtok(argv[i], "@");
		int (*function)(int) = dlvsym(library, name, strtok(NULL, "@"));

		for (int n = 0; n < 3; n++)
			printf("%s %d %d\n", name, n, function(n));
	}
	return 0;
}
