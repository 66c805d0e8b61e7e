/* Makes marks with spoor/trace.h in the way that its argument names. */
#include <signal.h>
#include <spoor/trace.h>
#include <sys/prctl.h>
#include <sys/time.h>

#include "support.h"

static void hello(void)
{
	char changing[] = "before";

	labelled_call("first");
	errno = EDOM;
	trace_printf("Hello World!\n");
	REQUIRE(errno == EDOM);
	labelled_call("second");
	trace_begin("outer");
	{
		trace_scope("inner");
		trace_printf("%s \"%c\033\t größe", changing, 'x');
		strcpy(changing, "after");
	}
	trace_counter("queue", INT64_MAX);
	trace_counter("load", 0.25);
	trace_end();
	trace_begin("never ended");
	labelled_call("third");
}

static void between_calls(void)
{
	for (int i = 0; i < 2000; i++) {
		move_to_cpu(i / 100);
		numbered_call(i);
		trace_printf("%d", i);
	}
}

static void *count_up(void *limit)
{
	char name[16];

	trace_printf("unnamed");
	snprintf(name, sizeof(name), "t%d", gettid());
	prctl(PR_SET_NAME, name);
	for (long i = 0; i < (long)limit; i++)
		trace_printf("%d %ld", gettid(), i);
	return NULL;
}

static void threads(void)
{
	pthread_t all[4];

	for (int i = 0; i < 4; i++)
		all[i] = start_thread(count_up, (void *)3000);
	for (int i = 0; i < 4; i++)
		pthread_join(all[i], NULL);
}

static volatile sig_atomic_t handled;

static void on_alarm(int number)
{
	trace_printf("handler %d %s", handled, number == SIGALRM ? "alarm" : "other");
	handled++;
}

static void signals(void)
{
	long made = 0;

	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 50 }, { 0, 50 } }, NULL);
	while (handled < 50 && made < 100000)
		trace_printf("main %ld", made++);
	signal(SIGALRM, SIG_IGN);
	printf("%ld %d\n", made, handled);
}

static void forks(void)
{
	int evaluated = 0;

	trace_printf("parent %d", getpid());
	if (!fork()) {
		trace_printf("child %d", (evaluated++, getpid()));
		printf("%d\n", evaluated);
		fflush(stdout);
		execl("/proc/self/exe", "marking", "killed", NULL);
	}
	wait(NULL);
	trace_printf("parent %d", getpid());
}

static void killed(void)
{
	trace_printf("last words %d", getpid());
	raise(SIGKILL);
}

static void *mark_in_thread(void *nothing)
{
	trace_printf("in a thread");
	return nothing;
}

static void many_threads(void)
{
	for (int i = 0; i < 5000; i++)
		pthread_join(start_thread(mark_in_thread, NULL), NULL);
}

/* No file can be opened, by a path or at all. */
static void confined(void)
{
	REQUIRE(chroot(".") == 0 && setuid(65534) == 0);
	while (dup(0) >= 0)
		continue;
	if (!fork()) {
		trace_printf("confined");
		pthread_join(start_thread(mark_in_thread, NULL), NULL);
		_exit(0);
	}
	wait(NULL);
}

/* Makes as many marks as each line of input says, and tells how many were evaluated. */
static void on_request(void)
{
	int count, evaluated = 0;

	announce("ready");
	while (scanf("%d", &count) == 1) {
		while (count--)
			trace_printf("%d", evaluated++);
		printf("done %d\n", evaluated);
		fflush(stdout);
	}
}

static void pending(void)
{
	sigset_t child;
	siginfo_t info;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	REQUIRE(sigtimedwait(&child, &info, &(struct timespec){ 0 }) == SIGCHLD);
	printf("%s, sent by %s\n", trace_enabled() ? "on" : "off",
	       info.si_pid == getpid() ? "itself" : "another");
}

static void sizes(void)
{
	static char text[10000];

	memset(text, 'x', sizeof(text) - 1);
	trace_printf("%.4096s", text);
	trace_printf("%.4096s\n", text);
	trace_printf("%.4096s\nmore", text);
	trace_printf("%s%s", text, text);
	trace_printf("%100000d", 1);
	trace_printf("%1$s", text);
	trace_begin(text);
	trace_end();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} all[] = {
		{ "hello", hello },
		{ "between_calls", between_calls },
		{ "threads", threads },
		{ "signals", signals },
		{ "forks", forks },
		{ "killed", killed },
		{ "confined", confined },
		{ "on_request", on_request },
		{ "sizes", sizes },
		{ "pending", pending },
		{ "many_threads", many_threads },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(all) / sizeof(*all); i++) {
		if (!strcmp(argv[1], all[i].name)) {
			all[i].run();
			return 0;
		}
	}
	return 2;
}
