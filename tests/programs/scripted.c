/* Does a little of all that the stock scripts count, with known totals. */
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

__attribute__((noipa)) int measure(int length, const char *text)
{
	return length - 5 + (text == (char *)1);
}

__attribute__((noipa)) void *allocate_small(void)
{
	void *volatile memory = malloc(100);

	return memory;
}

__attribute__((noipa)) void *allocate_large(void)
{
	void *volatile memory = malloc(70000);

	return memory;
}

static void ignore(int number)
{
	(void)number;
}

int main(void)
{
	static const char *const texts[] = { "plain", "\xff\x01", "", NULL };
	int zero = open("/dev/zero", O_RDWR), word = 0;
	char bytes[64];

	for (int i = 0; i < 7; i++) {
		if (read(zero, bytes, 10) != 10 || write(zero, "abc", 3) != 3)
			return 1;
	}
	for (int i = 0; i < 3; i++)
		openat(AT_FDCWD, "missing \xff", O_RDONLY);
	for (int i = 0; i < 2; i++)
		syscall(SYS_futex, &word, FUTEX_WAIT, 0, &(struct timespec){ 0, 1000000 });
	for (int i = 0; i < 4; i++)
		measure(i - 1, texts[i]);
	for (int i = 0; i < 5; i++)
		free(allocate_small());
	free(allocate_large());
	signal(SIGUSR1, ignore);
	raise(SIGUSR1);
	if (!fork())
		_exit(3);
	wait(NULL);
	return 0;
}
