/* Helpers for the programs that the end-to-end tests trace. */
#ifndef TESTS_PROGRAMS_SUPPORT_H
#define TESTS_PROGRAMS_SUPPORT_H

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096

#define REQUIRE(condition) require(!!(condition), #condition, __FILE__, __LINE__)

static inline void require(bool holds, const char *condition, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: %s failed: %s\n", file, line, condition, strerror(errno));
	exit(1);
}

/* A harmless call that a test finds by its label: access("label", F_OK). */
static inline void labelled_call(const char *label)
{
#ifdef SYS_access
	syscall(SYS_access, label, F_OK);
#else
	syscall(SYS_faccessat, AT_FDCWD, label, F_OK);
#endif
}

/* A harmless call that a test finds by its number: lseek(-1, number, SEEK_SET). */
static inline void numbered_call(long number)
{
	syscall(SYS_lseek, -1, number, SEEK_SET);
}

/* Tells the test, which reads standard output, that a step is done. */
static inline void announce(const char *step)
{
	puts(step);
	fflush(stdout);
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, function, argument) == 0);
	return thread;
}

/* Returns once a thread is blocked in a system call. A stop for ptrace is a different state. */
static inline void wait_until_blocked(pid_t tid)
{
	char path[64], state = 0;

	snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	while (state != 'S') {
		FILE *file;

		usleep(1000);
		file = fopen(path, "r");
		REQUIRE(file && fscanf(file, "%*d %*s %c", &state) == 1);
		fclose(file);
	}
}

/* Moves this thread to one of the CPUs that it started with; `turn` goes round them. */
static inline void move_to_cpu(long turn)
{
	static cpu_set_t allowed;
	cpu_set_t chosen;
	int cpu = -1;

	if (CPU_COUNT(&allowed) == 0)
		REQUIRE(sched_getaffinity(0, sizeof(allowed), &allowed) == 0);
	for (turn %= CPU_COUNT(&allowed); turn >= 0; turn--) {
		do
			cpu++;
		while (!CPU_ISSET(cpu, &allowed));
	}
	CPU_ZERO(&chosen);
	CPU_SET(cpu, &chosen);
	REQUIRE(sched_setaffinity(0, sizeof(chosen), &chosen) == 0);
}

/* Returns a copy in a page that this process has never touched, so reading it takes a fault. */
static inline void *cold_copy(const void *bytes, size_t size)
{
	int file = memfd_create("cold", MFD_CLOEXEC);
	void *copy;

	REQUIRE(pwrite(file, bytes, size, 0) == (ssize_t)size);
	copy = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
	REQUIRE(copy != MAP_FAILED);
	close(file);
	return copy;
}

static inline char *cold_string(const char *string)
{
	return cold_copy(string, strlen(string) + 1);
}

#endif
