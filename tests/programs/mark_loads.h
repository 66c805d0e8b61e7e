/* Makes marks under limits and loads, in the steps that its arguments name. */
#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <spoor/trace.h>
#include <sys/param.h>
#include <sys/time.h>

#include "support.h"

#define MEGABYTE (1 << 20)
#define SMALL_STACK 32768

static int count;
static pthread_barrier_t all_there;

static void *count_up(void *nothing)
{
	for (int i = 0; i < count; i++)
		trace_printf("%d", i);
	return nothing;
}

static void *count_up_together(void *nothing)
{
	count_up(NULL);
	pthread_barrier_wait(&all_there);
	return nothing;
}

static void in_threads(int threads)
{
	pthread_t all[threads];
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, MAX(SMALL_STACK, PTHREAD_STACK_MIN));
	pthread_barrier_init(&all_there, NULL, threads);
	for (int i = 0; i < threads; i++)
		REQUIRE(pthread_create(&all[i], &small, count_up_together, NULL) == 0);
	for (int i = 0; i < threads; i++)
		pthread_join(all[i], NULL);
}

static void lock(int unused)
{
	(void)unused;
	REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
}

static void allocate(int megabytes)
{
	static void *volatile block;

	REQUIRE(block = malloc((size_t)megabytes * MEGABYTE));
}

static void fork_children(int children)
{
	int status;

	for (int i = 0; i < children; i++) {
		if (!fork()) {
			lock(0);
			count_up(NULL);
			_exit(0);
		}
	}
	while (wait(&status) > 0)
		REQUIRE(status == 0);
}

/* Each has a function that marks its own name. */
static void load_libraries(int libraries)
{
	for (int i = 0; i < libraries; i++) {
		char name[32];

		snprintf(name, sizeof(name), "./lib%d.so", i);

		void *library = dlopen(name, RTLD_NOW);

		REQUIRE(library);
		((void (*)(const char *))dlsym(library, "speak"))(name);
	}
}

static void use_all_descriptors(int unused)
{
	(void)unused;
	while (dup(0) >= 0)
		continue;
}

static void set_count(int value)
{
	count = value;
}

static void on_alarm(int number)
{
	trace_counter("signal", number);
}

static void interrupt_often(int microseconds)
{
	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, microseconds }, { 0, microseconds } },
		  NULL);
}

/* As programs/marking.c does. */
static void on_request(int evaluated)
{
	announce("ready");
	while (scanf("%d", &count) == 1) {
		while (count--)
			trace_printf("%d", evaluated++);
		printf("done %d\n", evaluated);
		fflush(stdout);
	}
}

/* Each argument is a step, as NAME or NAME=NUMBER. */
int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(int number);
	} all[] = {
		{ "marks", set_count },
		{ "threads", in_threads },
		{ "lock", lock },
		{ "allocate", allocate },
		{ "forks", fork_children },
		{ "libraries", load_libraries },
		{ "descriptors", use_all_descriptors },
		{ "signals", interrupt_often },
		{ "on_request", on_request },
	};

	for (int i = 1; i < argc; i++) {
		const char *name = strsep(&argv[i], "=");
		size_t step = 0;

		while (strcmp(name, all[step].name) != 0)
			REQUIRE(++step < sizeof(all) / sizeof(*all));
		all[step].run(argv[i] ? atoi(argv[i]) : 0);
	}
	return 0;
}
