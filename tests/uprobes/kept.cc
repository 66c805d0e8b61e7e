// Calls whose parameters are gone by their return. Most return twice their first one.
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <string>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define PROBED extern "C" __attribute__((noinline))
#define FORGET(value) asm volatile("" : "+r"(value)::"memory")

struct pair {
	double weight;
	int count;
};

struct large {
	long words[5];
};

static volatile long sink;
static jmp_buf escape;
static ucontext_t home, coroutines[2];
static char stacks[2][1 << 16];

// It overwrites the registers of arguments.
PROBED long twice(long n)
{
	char text[64];

	sink = snprintf(text, sizeof(text), "%ld %d %d %d %f %f", n, 1, 2, 3, 4.0, 5.0);
	return 2 * atol(text);
}

PROBED long many(long n, char *into, float real, pair two, large big, int e, int f, int g,
		 short on_stack)
{
	sink = two.count + (long)(two.weight + real) + e + f + g + on_stack;
	big.words[0] = 0;
	asm volatile("" ::"r"(&big) : "memory");
	strcpy(into, "after");
	on_stack = 0;
	asm volatile("" ::"r"(&on_stack) : "memory");
	n = twice(n);
	FORGET(n);
	return n;
}

PROBED long recurse(long n)
{
	long result = n ? recurse(n - 1) : -2;

	FORGET(result);
	return result + 2;
}

PROBED long tail(long n)
{
	FORGET(n);
	return twice(n + 1000 - (sink = 1000));
}

PROBED long loops(long n, volatile long *left)
{
	while (--*left > 0)
		n += 0;
	return 2 * n;
}

static void on_signal(int);

PROBED long interrupted(long n)
{
	if (n == 1)
		raise(SIGUSR1);
	n *= 2;
	FORGET(n);
	return n;
}

static void on_signal(int)
{
	sink = interrupted(2);
}

PROBED long abandoned(long n)
{
	if (n % 3 == 1)
		longjmp(escape, 1);
	if (n % 3 == 2)
		throw n;
	n *= 2;
	FORGET(n);
	return n;
}

PROBED long forks(long n)
{
	pid_t child = fork();

	n *= 2;
	FORGET(n);
	sink = child;
	return n;
}

PROBED long yields(long n)
{
	swapcontext(&coroutines[n - 1], &home);
	n *= 2;
	FORGET(n);
	return n;
}

PROBED long waits(long n)
{
	char byte;

	puts("waiting");
	fflush(stdout);
	return read(0, &byte, 1) == 1 ? 2 * n : -1;
}

PROBED long consumes(std::string kept, std::string moved)
{
	std::string own = std::move(moved);

	return kept.size() + own.size();
}

// It can be neither copied nor moved, so it is returned in memory, small as it is.
struct pinned {
	int number;
	pinned(int given) : number(given)
	{
	}
	pinned(const pinned &) = delete;
};

__attribute__((noinline)) pinned pin(int n)
{
	FORGET(n);
	return { 2 * n };
}

static void *run_thread(void *first)
{
	for (long n = (long)first; n < (long)first + 50; n++)
		sink = twice(n);
	return NULL;
}

static void run_coroutine(int n)
{
	sink = yields(n);
	setcontext(&home);
}

static void *resume_coroutines(void *)
{
	for (ucontext_t &each : coroutines)
		swapcontext(&home, &each);
	return NULL;
}

static void move_coroutines()
{
	pthread_t thread;

	for (int i = 0; i < 2; i++) {
		getcontext(&coroutines[i]);
		coroutines[i].uc_stack = { stacks[i], 0, sizeof(stacks[i]) };
		makecontext(&coroutines[i], (void (*)())run_coroutine, 1, i + 1);
	}
	resume_coroutines(NULL);
	pthread_create(&thread, NULL, resume_coroutines, NULL);
	pthread_join(thread, NULL);
}

static void abandon_calls()
{
	for (volatile long n = 1; n <= 6; n = n + 1) {
		try {
			if (!setjmp(escape))
				sink = abandoned(n);
		} catch (long) {
		}
	}
}

// No process ends before all have returned, as that could take its relatives' probes along.
static int fork_thrice()
{
	pid_t children[3];

	for (long n = 1; n <= 3; n++) {
		if (forks(n) && !(children[n - 1] = sink))
			raise(SIGSTOP);
	}
	for (pid_t child : children)
		waitpid(child, NULL, WUNTRACED);
	for (pid_t child : children)
		kill(child, SIGKILL);
	return 0;
}

int main(int argc, char **argv)
{
	char text[8] = "before";
	volatile long left = 3;
	pthread_t threads[8];

	if (argc > 1 && !strcmp(argv[1], "wait"))
		return waits(1) + waits(2) != 6;
	if (argc > 1 && !strcmp(argv[1], "fork"))
		return fork_thrice();
	if (argc > 1)
		return recurse(atol(argv[1])) < 0;
	sink = many(7, text, 1.5, { 0.25, -3 }, { { 1, 2, 3, 4, 5 } }, 6, 7, 8, -9);
	sink = recurse(20) + tail(4) + tail(5) + loops(6, &left);
	sink = consumes("one", "two") + pin(argc + 3).number;
	signal(SIGUSR1, on_signal);
	sink = interrupted(1);
	abandon_calls();
	move_coroutines();
	for (long i = 0; i < 8; i++)
		pthread_create(&threads[i], NULL, run_thread, (void *)(1000 + 50 * i));
	for (pthread_t thread : threads)
		pthread_join(thread, NULL);
}
