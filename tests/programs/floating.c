/* Passes and returns doubles on two threads, and checks that a probe has changed none. */
#include <pthread.h>

#define CALLS 50

__attribute__((noipa)) double halve(double number)
{
	return number / 2;
}

static void *halve_all(void *first)
{
	for (long i = (long)first; i < 2L * CALLS; i += 2) {
		if (halve(i + 0.5) * 2 != i + 0.5)
			return &halve;
	}
	return NULL;
}

int main(void)
{
	pthread_t thread;
	void *failed;

	if (pthread_create(&thread, NULL, halve_all, (void *)1))
		return 1;
	return halve_all(0) || pthread_join(thread, &failed) || failed;
}
