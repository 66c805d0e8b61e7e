/*
 * Runs with the trap flag set. After each instruction a handler makes a call whose text is the true
 * stack, which it has learnt by watching every call and return.
 */
#include <alloca.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

#ifdef __i386__
#define IP REG_EIP
#define SP REG_ESP
#else
#define IP REG_RIP
#define SP REG_RSP
#endif

#define TRAP_FLAG 0x100

static volatile int sink;

static char *add_address(char *end, uintptr_t address)
{
	for (int shift = 8 * sizeof(address); shift;)
		*end++ = "0123456789abcdef"[address >> (shift -= 4) & 15];
	*end++ = ' ';
	return end;
}

static void on_step(int number, siginfo_t *info, void *context)
{
	static struct {
		uintptr_t slot, address;
	} calls[64];
	static uintptr_t last_ip, last_sp;
	static int depth;
	static char text[1024];
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	uintptr_t ip = registers[IP], sp = registers[SP], top = *(uintptr_t *)sp;
	char *end = add_address(text, ip);

	while (depth && sp > calls[depth - 1].slot)
		depth--;
	if (sp == last_sp - sizeof(sp) && top - last_ip - 1 < 8 && top != ip) {
		calls[depth].slot = sp;
		calls[depth++].address = top;
	}
	last_ip = ip;
	last_sp = sp;
	for (int i = depth; i--;)
		end = add_address(end, calls[i].address);
	*end = '\0';
	sink = access(text, F_OK);
}

KEPT void use(volatile void *memory)
{
	sink += *(volatile char *)memory;
}

KEPT int shrink_wrapped(int n)
{
	if (__builtin_expect(n < 2, 1))
		return n;
	return shrink_wrapped(n - 1) * shrink_wrapped(n - 2) + n;
}

KEPT void with_alloca(int n)
{
	for (int i = 1; i < n; i++)
		use(alloca(i * 3000));
}

KEPT void realigned(int n, int b, int c, int d, int e, int f, int g)
{
	char aligned[64] __attribute__((aligned(128))), sized[n];

	use(aligned);
	use(sized);
	sink += b + c + d + e + f + g;
}

KEPT void probed(void)
{
	char large[40000];

	use(large);
}

KEPT int tail_called(int n)
{
	use(&n);
	return n;
}

KEPT int tail_calls(int n, int (*function)(int))
{
	use(&n);
	return n & 1 ? function(n) : tail_called(n);
}

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

KEPT void in_the_library(void)
{
	char words[3][8] = { "pear", "fig", "apple" }, *text = malloc(100);

	qsort(words, 3, sizeof(*words), compare);
	snprintf(text, 100, "%s %d", *words, sink);
	sink += write(-1, text, strlen(text));
	free(text);
}

KEPT __attribute__((noreturn, cold)) void finish(int a, int b, int c, int d, int e, int f, int g)
{
	_exit(a + b + c + d + e + f + g != 28);
}

/* Nothing calls it directly, and it has no return. */
static void loop_over_cases(void)
{
	use(&sink);
	for (int i = 0;; i++) {
		switch (i + (sink & 0)) {
		case 0:
			sink += shrink_wrapped(4);
			break;
		case 1:
			with_alloca(i + 2);
			break;
		case 8:
			finish(1, 2, 3, 4, 5, 6, 7);
		case 2:
			realigned(i, 2, 3, 4, 5, 6, 7);
			break;
		case 3:
			probed();
			break;
		case 4:
		case 5:
			sink += tail_calls(i, tail_called);
			break;
		case 6:
			in_the_library();
			break;
		case 7:
			sink += getppid();
		}
	}
}

KEPT void start_stepping(int number, siginfo_t *info, void *context)
{
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_step, .sa_flags = SA_SIGINFO },
		  NULL);
}

int main(void)
{
	void (*volatile run)(void) = loop_over_cases;

	sigaction(SIGTRAP,
		  &(struct sigaction){ .sa_sigaction = start_stepping, .sa_flags = SA_SIGINFO },
		  NULL);
	__asm__ volatile("int3");
	run();
	return 1;
}
