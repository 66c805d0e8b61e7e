/* A library that fires a probe as soon as it is loaded, and its host. */
#define _SDT_HAS_SEMAPHORES 1

#include <dlfcn.h>
#include <sys/sdt.h>

#ifdef HOST
int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);

		((void (*)(int))dlsym(library, "work"))(i);
		dlclose(library);
	}
	return 0;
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
