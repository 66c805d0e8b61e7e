/* Has frame pointers, but for the functions that say otherwise. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define FRAMELESS __attribute__((noipa, optimize("omit-frame-pointer")))

static const char *label;
static volatile int after; /* keeps calls from being jumps */

KEPT void leaf(void)
{
	after += access(label, F_OK);
}

/* What lies beyond its frame is too far up the stack to be copied. */
KEPT void large(void)
{
	volatile char frame[2000];

	frame[0] = 1;
	leaf();
	after += frame[0];
}

FRAMELESS void frameless(void (*next)(void))
{
	next();
	after++;
}

KEPT void framed(void (*next)(void))
{
	frameless(next);
	after++;
}

KEPT void jumps_on(void)
{
	leaf();
}

/* It has no table, and seems to restore a register from memory that is not on the stack. */
asm(".pushsection .text; .type own_convention, @function; own_convention:"
    "push %rbx; mov %rdi, %rbx; call leaf; mov (%rbx), %r14; add $8, %r14; pop %rbx; ret;"
    ".size own_convention, . - own_convention; .popsection");

void own_convention(const void *memory);

KEPT void calls_own_convention(void)
{
	own_convention(&label);
	asm volatile("" : : : "r14");
	after++;
}

/* sub $8,%rsp; call *%rdi; add $8,%rsp; ret */
static const char frameless_code[] = "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";

static void name_code(void *code, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "a");

	fprintf(map, "%lx %zx %s\n", (long)code, sizeof(frameless_code), name);
	fclose(map);
}

KEPT void run_generated(void *code, const char *name)
{
	name_code(code, name);
	((void (*)(void (*)(void)))code)(leaf);
	after++;
}

int main(int count, char **arguments)
{
	void *code = mmap(NULL, sizeof(frameless_code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int waits = count > 1 && !strcmp(arguments[1], "waits");

	memcpy(code, frameless_code, sizeof(frameless_code));
	if (waits) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	label = "near";
	framed(leaf);
	label = "far";
	framed(large);
	label = "tail";
	jumps_on();
	label = "own";
	calls_own_convention();
	label = "generated";
	run_generated(code, "old");
	if (waits) {
		usleep(30000); /* longer than a tick of the clock that dates files */
		name_code(code, "new");
		puts("done");
	} else if (count > 1) {
		getchar();
	}
	return 0;
}
