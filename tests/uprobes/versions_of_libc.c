/* Calls the oldest and the default version of some of glibc's functions, once each. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

static void *libc, *libm;

static void *find(void *library, const char *name, int old)
{
	return old ? dlvsym(library, name, "GLIBC_2.2.5") : dlsym(library, name);
}

#define CALL(library, type, name, ...) ((type(*)())find(library, #name, old))(__VA_ARGS__)

int main(void)
{
	void *copy = mmap((void *)0x12340000, 4096, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	libc = dlopen("libc.so.6", RTLD_NOW);
	libm = dlopen("libm.so.6", RTLD_NOW);
	for (int old = 0; old < 2; old++) {
		pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
		pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
		char text[4096];
		glob_t found;

		CALL(libc, char *, realpath, "/", text);
		CALL(libc, void *, memcpy, copy, text, 1234L);
		CALL(libc, int, glob, "/", 0, NULL, &found);
		CALL(libc, FILE *, fmemopen, text, 10L, "r");
		CALL(libc, int, pthread_cond_signal, &condition);
		pthread_mutex_lock(&mutex);
		CALL(libc, int, pthread_cond_timedwait, &condition, &mutex,
		     &(struct timespec){ 0 });
		CALL(libm, double, exp, 1.0);
		CALL(libm, double, exp2, 1.0);
		CALL(libm, double, log2, 8.0);
	}
	return 0;
}
