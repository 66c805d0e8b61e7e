/* Takes its time over page faults that the kernel refuses: in a call, and with a signal. */
#include <setjmp.h>
#include <signal.h>

#include "support.h"

static sigjmp_buf resumption;

static void resume(int number)
{
	siglongjmp(resumption, number);
}

int main(void)
{
	char *forbidden = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	signal(SIGSEGV, resume);
	for (volatile int i = 0; i < 20; i++) {
		REQUIRE(access(forbidden, F_OK) && errno == EFAULT);
		if (!sigsetjmp(resumption, true))
			*(volatile char *)forbidden = 1;
		usleep(5000);
	}
	return 0;
}
