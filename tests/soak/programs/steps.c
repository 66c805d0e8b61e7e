/*
 * Usage: steps fork|dlopen|marks|control ROUNDS
 *
 * Repeats what makes spoor hold a thread, and times each step, less its wait for a CPU. A slow one
 * is appended to the file $SLOW_STEPS as "NAME PID START END LENGTH", in nanoseconds.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spoor/trace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SLOW 10000000
#define STEPS 10
#define REST_US 10000

struct moment {
	long time;
	long cpu_wait;
};

static const char *program;

static long cpu_wait(void)
{
	char text[80] = "";
	int fd = open("/proc/thread-self/schedstat", O_RDONLY);

	if (read(fd, text, sizeof(text) - 1) <= 0)
		abort();
	close(fd);
	return atol(strchr(text, ' '));
}

/* A wait between the two readings would be in only one of them. */
static struct moment now(void)
{
	for (;;) {
		long before = cpu_wait();
		struct timespec time;

		clock_gettime(CLOCK_MONOTONIC, &time);
		if (cpu_wait() == before)
			return (struct moment){ time.tv_sec * 1000000000 + time.tv_nsec, before };
	}
}

/* Returns the start of the next step. */
static struct moment end_step(const char *name, struct moment start)
{
	struct moment end = now();
	long length = end.time - start.time - (end.cpu_wait - start.cpu_wait);

	if (length < SLOW)
		return end;

	int fd = open(getenv("SLOW_STEPS"), O_WRONLY | O_APPEND);

	dprintf(fd, "%s %d %ld %ld %ld\n", name, getpid(), start.time, end.time, length);
	close(fd);
	return now();
}

/* For %return, this ends in a tail call. */
__attribute__((noipa, optimize("O2"))) long parse(const char *text)
{
	STAP_PROBE1(steps, parse, text);
	return strtol(text, NULL, 10);
}

static long wait_for(pid_t child)
{
	int status = -1;

	waitpid(child, &status, 0);
	return status;
}

/* The child times its exec, as only it knows how long it waited for a CPU. */
static long fork_and_exec(void)
{
	struct moment start = now();
	pid_t child = fork();
	char time[24], waited[24];

	if (child) {
		end_step("fork", start);
		return wait_for(child);
	}
	/* Its count of the wait for a CPU starts anew. */
	start = end_step("birth", (struct moment){ start.time });
	sprintf(time, "%ld", start.time);
	sprintf(waited, "%ld", start.cpu_wait);
	_exit(execl(program, program, "child", time, waited, NULL));
}

static long load_library(void)
{
	struct moment start = now();
	void *library = dlopen("libm.so.6", RTLD_NOW);

	start = end_step("dlopen", start);

	long result = ((double (*)(double))dlsym(library, "exp"))(parse("10"));

	dlclose(library);
	end_step("dlclose", start);
	return result;
}

static void *mark(void *sum)
{
	for (int i = 0; i < 50; i++) {
		struct moment start = now();
		char *text;

		trace_scope("number");
		if (asprintf(&text, "%d", i * i) < 0)
			abort();
		trace_printf("%s", text);
		*(long *)sum += parse(text);
		trace_counter("sum", *(long *)sum);
		free(text);
		end_step("marks", start);
	}
	return NULL;
}

static long mark_in_two_threads(void)
{
	long own = 0, other = 0;
	pthread_t thread;

	pthread_create(&thread, NULL, mark, &other);
	mark(&own);
	pthread_join(thread, NULL);
	return own + other;
}

/* Nobody traces this, so it is slow only when its CPU, or every fork on the machine, stands still.
 */
static void control(void)
{
	signal(SIGCHLD, SIG_IGN);
	for (struct moment start = now();; start = end_step("control", start)) {
		usleep(REST_US / 2);
		if (!fork())
			_exit(0);
	}
}

int main(int, char **argv)
{
	program = argv[0];
	if (!strcmp(argv[1], "control"))
		control();
	if (!strcmp(argv[1], "child")) {
		end_step("exec", (struct moment){ atol(argv[2]), atol(argv[3]) });
		return parse("7");
	}

	long (*step)(void) = !strcmp(argv[1], "fork")	  ? fork_and_exec
			     : !strcmp(argv[1], "dlopen") ? load_library
							  : mark_in_two_threads;

	for (int rounds = atoi(argv[2]); rounds-- && access("stop", F_OK);) {
		long sum = 0;

		for (int i = 0; i < STEPS; i++) {
			sum += step();
			usleep(REST_US);
		}
		dprintf(STDOUT_FILENO, "%ld\n", sum);
	}
	return 0;
}
