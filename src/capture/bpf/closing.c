#include "capture/bpf/closing.h"

#include <pthread.h>
#include <sys/param.h>
#include <unistd.h>

struct closing {
	const int *fds;
	size_t count;
	size_t next;
};

static void *close_some(void *context)
{
	struct closing *closing = context;

	for (size_t i;
	     (i = __atomic_fetch_add(&closing->next, 1, __ATOMIC_RELAXED)) < closing->count;)
		close(closing->fds[i]);
	return NULL;
}

void close_side_by_side(const int *fds, size_t count, size_t thread_count)
{
	struct closing closing = { fds, count };
	size_t wanted = MIN(MIN(count, thread_count), CLOSER_LIMIT), helper_count = 0;
	pthread_t helpers[CLOSER_LIMIT];

	while (helper_count + 1 < wanted &&
	       !pthread_create(&helpers[helper_count], NULL, close_some, &closing))
		helper_count++;
	close_some(&closing);
	while (helper_count)
		pthread_join(helpers[--helper_count], NULL);
}
