/*
 *	sleeps_and_faults wake		a thread called "waker" ends a read that has blocked; then
 *a nap sleeps_and_faults compete	two threads spin on one CPU sleeps_and_faults touch
 *faults in memory of each kind, and prints each address
 */
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>

#include "support.h"

#define NAP_MS 30
#define SPIN_MS 60
#define PAGES 64

static int ends[2];

static void *wake(void *unused)
{
	prctl(PR_SET_NAME, "waker");
	wait_until_blocked(getpid());
	usleep(NAP_MS * 1000);
	REQUIRE(write(ends[1], "!", 1) == 1);
	return unused;
}

static void *spin_for_ever(void *unused)
{
	for (volatile bool spins = true; spins;)
		continue;
	return unused;
}

static void be_woken(void)
{
	char byte;

	REQUIRE(pipe(ends) == 0);

	pthread_t waker = start_thread(wake, NULL);

	REQUIRE(read(ends[0], &byte, 1) == 1);
	pthread_join(waker, NULL);

	/* The timer's interrupt must find another thread on the CPU. */
	move_to_cpu(0);
	start_thread(spin_for_ever, NULL);
	usleep(NAP_MS * 1000);
}

static void *spin(void *unused)
{
	for (struct timespec used = { 0 }; used.tv_nsec < SPIN_MS * 1000000L && !used.tv_sec;) {
		for (volatile int i = 0; i < 100000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	}
	return unused;
}

static void compete(void)
{
	move_to_cpu(0);

	pthread_t other = start_thread(spin, NULL);

	spin(NULL);
	pthread_join(other, NULL);
}

static char *map(int flags, int file, off_t offset)
{
	char *memory =
		mmap(NULL, (size_t)PAGES * PAGE, PROT_READ | PROT_WRITE, flags, file, offset);

	REQUIRE(memory != MAP_FAILED);
	return memory;
}

static void write_to(const char *label, volatile char *address)
{
	*address = 1;
	printf("%s %p\n", label, (void *)address);
}

static long faults_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

static void touch(void)
{
	int file = open("mapped file", O_RDWR | O_CREAT, 0600), zero = open("/dev/zero", O_RDONLY);
	char *anonymous = map(MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *heap = sbrk(4L * PAGE);
	char deep[PAGES * PAGE];

	REQUIRE(ftruncate(file, 2L * PAGES * PAGE) == 0);
	write_to("file", map(MAP_SHARED, file, 2L * PAGE) + PAGE + 5);

	char *reused = map(MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	reused[0] = 1;
	REQUIRE(mmap(reused, 2L * PAGE, PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == reused);
	write_to("remapped", reused + PAGE);
	write_to("heap", heap + 2L * PAGE);
	write_to("stack", deep + PAGES / 2L * PAGE);
	write_to("anonymous", anonymous);
	REQUIRE(read(zero, anonymous + PAGE, 1) == 1);
	printf("kernel %p\n", (void *)(anonymous + PAGE));

	long before = faults_so_far();

	for (long page = 2; page < PAGES; page++)
		anonymous[page * PAGE] = 1;
	printf("counted %ld\n", faults_so_far() - before);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	if (!strcmp(argv[1], "wake"))
		be_woken();
	else if (!strcmp(argv[1], "compete"))
		compete();
	else
		touch();
	return 0;
}
