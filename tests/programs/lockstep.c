/* Passes each number to a function, makes a call with it, and sleeps a little. */
#include "support.h"

__attribute__((noipa)) void step(long number)
{
	numbered_call(number);
}

int main(void)
{
	announce("ready");
	for (long number = 1;; number++) {
		step(number);
		usleep(200);
	}
}
