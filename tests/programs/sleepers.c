/*
 * Threads on one CPU open files whose names are in pages that are still to come. While they wait,
 * in a tracer's hook or in the call, the thread that supplies the pages makes calls of its own.
 */
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>

#include "support.h"

#define SLEEPERS 6
#define CALLS 100

static void *open_file(void *name)
{
	REQUIRE(open(name, O_RDONLY) < 0);
	return NULL;
}

int main(void)
{
	static char page[PAGE] __attribute__((aligned(PAGE)));
	int faults = (int)syscall(SYS_userfaultfd, 0);
	char *names = mmap(NULL, SLEEPERS * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register range = { { (unsigned long)names, SLEEPERS * PAGE },
					 UFFDIO_REGISTER_MODE_MISSING };
	pthread_t threads[SLEEPERS];
	struct uffd_msg message;

	REQUIRE(!ioctl(faults, UFFDIO_API, &(struct uffdio_api){ UFFD_API }));
	REQUIRE(!ioctl(faults, UFFDIO_REGISTER, &range));
	move_to_cpu(0);
	for (int i = 0; i < SLEEPERS; i++)
		threads[i] = start_thread(open_file, names + i * PAGE);
	for (int i = 0; i < SLEEPERS; i++)
		REQUIRE(read(faults, &message, sizeof(message)) > 0);
	for (int i = 0; i < CALLS; i++)
		numbered_call(i);
	for (int i = 0; i < SLEEPERS; i++) {
		struct uffdio_copy copy = { (unsigned long)names + i * PAGE, (unsigned long)page,
					    PAGE };

		sprintf(page, "late-%d", i);
		REQUIRE(!ioctl(faults, UFFDIO_COPY, &copy));
		pthread_join(threads[i], NULL);
	}
	return 0;
}
