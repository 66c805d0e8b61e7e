/* Makes one labelled call from each kind of stack that its arguments name. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdint.h>
#include <time.h>
#include <ucontext.h>

#include "support.h"

#define KEPT __attribute__((noipa))

static const char *label;
static volatile int after; /* keeps calls from being jumps */

KEPT void leaf(void)
{
	if (label)
		labelled_call(label);
	after++;
}

KEPT void small(void)
{
	leaf();
	after++;
}

/* Most of its pages are never touched. */
KEPT void big(void)
{
	volatile char frame[100000];

	frame[0] = 1;
	small();
	after += frame[0];
}

KEPT void huge(void)
{
	volatile char frame[700000];

	frame[0] = 1;
	small();
	after += frame[0];
}

KEPT void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		small();
	after++;
}

KEPT void deep(void)
{
	recurse(200);
	after++;
}

/* Its frame's address is found by an expression. */
KEPT void realigned(void)
{
	volatile char aligned[64] __attribute__((aligned(256))), sized[after % 8 + 8];

	aligned[0] = sized[0] = 1;
	small();
	after += aligned[0] + sized[0];
}

KEPT void handler(int number)
{
	small();
	if (number == SIGSEGV)
		_exit(0);
}

static void handle(int number, int flags)
{
	static char other_stack[1 << 16];
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	REQUIRE(!sigaltstack(&(stack_t){ other_stack, 0, sizeof(other_stack) }, NULL));
	REQUIRE(!sigaction(number, &action, NULL));
}

KEPT void signalled(void)
{
	handle(SIGUSR1, 0);
	raise(SIGUSR1);
	after++;
}

KEPT void on_other_stack(void)
{
	handle(SIGUSR1, SA_ONSTACK);
	raise(SIGUSR1);
	after++;
}

KEPT void crash(void)
{
	void (*volatile nowhere)(void) = NULL;

	nowhere();
	after++;
}

KEPT void caught_crash(void)
{
	handle(SIGSEGV, 0);
	crash();
	after++;
}

KEPT void *in_thread(void *function)
{
	((void (*)(void))function)();
	return NULL;
}

KEPT void threaded(void)
{
	REQUIRE(!pthread_join(start_thread(in_thread, big), NULL));
}

KEPT void forked(void)
{
	if (!fork()) {
		small();
		_exit(0);
	}
	REQUIRE(wait(NULL) > 0);
}

/* The vDSO leaves this clock to the kernel. */
KEPT void through_vdso(void)
{
	struct timespec time;

	REQUIRE(!clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time));
}

static void *zlib;

static void open_zlib(void)
{
	REQUIRE((zlib = dlopen("libz.so.1", RTLD_NOW)));
}

/* Another thread opens the library. */
KEPT void late_library(void)
{
	REQUIRE(!pthread_join(start_thread(in_thread, open_zlib), NULL));
	((void *(*)(const char *, const char *))dlsym(zlib, "gzopen"))(label, "r");
	after++;
}

KEPT void coroutine(void)
{
	static char stack[1 << 16];
	ucontext_t own, other;

	REQUIRE(!getcontext(&other));
	other.uc_stack = (stack_t){ stack, 0, sizeof(stack) };
	other.uc_link = &own;
	makecontext(&other, small, 0);
	REQUIRE(!swapcontext(&own, &other));
}

/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
static const char framed_code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";

/* push %rbp; xor %ebp,%ebp; call *%rdi; pop %rbp; ret */
static const char frameless_code[] = "\x55\x31\xed\xff\xd7\x5d\xc3";

KEPT void run_generated(const char *code, size_t size)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	memcpy(page, code, size);
	REQUIRE(!mprotect(page, PAGE, PROT_READ | PROT_EXEC));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "a");

	REQUIRE(map);
	fprintf(map, "%lx %zx superseded\nrubbish\n%lx %zx made \033at run time\n", (long)page,
		size, (long)page, size);
	fclose(map);
	((void (*)(void (*)(void)))page)(small);
	after++;
}

KEPT void generated(void)
{
	run_generated(framed_code, sizeof(framed_code));
}

KEPT void frameless(void)
{
	run_generated(frameless_code, sizeof(frameless_code));
}

/* The kernel's own kind, as other tracers set it, replaces the return address on the stack. */
static int probe_return_of(void (*function)(void))
{
	struct perf_event_attr probe = { .size = sizeof(probe), .config = 1 };
	FILE *type = fopen("/sys/bus/event_source/devices/uprobe/type", "r");
	Dl_info program;

	REQUIRE(type && fscanf(type, "%u", &probe.type) == 1 && dladdr(function, &program));
	fclose(type);
	probe.uprobe_path = (uintptr_t) "/proc/self/exe";
	probe.probe_offset = (uintptr_t)function - (uintptr_t)program.dli_fbase;
	return (int)syscall(SYS_perf_event_open, &probe, 0, -1, -1, 0);
}

KEPT void return_probed(void)
{
	int probes[] = { probe_return_of(small), probe_return_of(big) };

	big();
	REQUIRE(!close(probes[0]) && !close(probes[1]));
}

KEPT void awaited(void)
{
	announce("ready");
	getchar();
	big();
	after++;
}

/* As many hits as a benchmark needs, each about twelve frames deep. */
KEPT void repeated(void)
{
	for (int i = 0; i < 50000; i++)
		recurse(3);
}

KEPT void without_calls(void)
{
	label = NULL;
	repeated();
}

KEPT void buffered(void)
{
	char buffer[100000];

	memset(buffer, 1, sizeof(buffer));
	announce("ready");
	for (int count; scanf("%d", &count) == 1; announce("done")) {
		while (count--)
			recurse(count % 3);
	}
	after += write(-1, buffer, sizeof(buffer));
}

#define CASE(name)          \
	{                   \
#name, name \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { CASE(small),	    CASE(big),		 CASE(huge),
		      CASE(deep),	    CASE(realigned),	 CASE(signalled),
		      CASE(on_other_stack), CASE(crash),	 CASE(caught_crash),
		      CASE(threaded),	    CASE(forked),	 CASE(through_vdso),
		      CASE(late_library),   CASE(coroutine),	 CASE(generated),
		      CASE(frameless),	    CASE(return_probed), CASE(awaited),
		      CASE(repeated),	    CASE(without_calls), CASE(buffered) };

	for (int i = 1; i < argc; i++) {
		label = argv[i];
		for (size_t j = 0; j < sizeof(cases) / sizeof(*cases); j++) {
			if (!strcmp(argv[i], cases[j].name))
				cases[j].run();
		}
	}
	return 0;
}
