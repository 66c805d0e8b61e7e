/* Keeps many threads coming and going, each of which passes a USDT probe, until its input ends. */
#include <pthread.h>
#include <stdio.h>
#include <sys/sdt.h>
#include <unistd.h>

#define BREEDERS 2
#define BROOD 16

static void *live_briefly(void *unused)
{
	STAP_PROBE(short_threads, life);
	usleep(20);
	return unused;
}

static void *breed(void *unused)
{
	for (pthread_t brood[BROOD];;) {
		for (int i = 0; i < BROOD; i++)
			pthread_create(&brood[i], NULL, live_briefly, NULL);
		for (int i = 0; i < BROOD; i++)
			pthread_join(brood[i], NULL);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;

	for (int i = 0; i < BREEDERS; i++)
		pthread_create(&thread, NULL, breed, NULL);
	dprintf(1, "ready\n");
	while (getchar() != EOF)
		continue;
	return 0;
}
