/* A library that fires a probe as soon as it is loaded, and its host. */
#define _SDT_HAS_SEMAPHORES 1

#include <dlfcn.h>
#include <sys/sdt.h>

#ifdef HOST
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Wakes the stopped tracer, which then finds the library loaded. */
static void linger(void)
{
	kill(getppid(), SIGCONT);
	usleep(300000);
}

static int load_each(char **paths)
{
	for (int i = 1; paths[i]; i++) {
		void *library = dlopen(paths[i], RTLD_NOW);

		((void (*)(int))dlsym(library, "work"))(i);
		if (getenv("LINGER"))
			linger();
		dlclose(library);
	}
	return 0;
}

static pthread_t first_thread;

/* The first thread can be joined a moment before it gives up its memory. */
static void *outlive_first_thread(void *paths)
{
	char byte;

	pthread_join(first_thread, NULL);
	while (readlink("/proc/self/exe", &byte, 1) > 0)
		sched_yield();
	exit(load_each(paths));
}

int main(int argc, char **argv)
{
	if (!getenv("HEADLESS"))
		return load_each(argv);
	if (getenv("LINGER")) {
		kill(getppid(), SIGSTOP);
		usleep(20000);
	}
	first_thread = pthread_self();
	pthread_create(&(pthread_t){ 0 }, NULL, outlive_first_thread, argv);
	pthread_exit(NULL);
}
#else
volatile unsigned short plugin_work_semaphore __attribute__((section(".probes")));

__attribute__((noipa)) void work(int number)
{
	if (plugin_work_semaphore)
		STAP_PROBE1(plugin, work, number);
}

__attribute__((constructor)) static void begin(void)
{
	work(0);
}
#endif
