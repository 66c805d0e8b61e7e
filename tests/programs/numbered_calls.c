/*
 * For each number on standard input, makes that many numbered calls and then prints "done". The
 * calls are numbered from 1, across all bursts.
 *
 *	numbered_calls		as fast as it can
 *	numbered_calls hop	on another CPU for every call
 *	numbered_calls paced	with pauses, so that a tracer gets to run even on a busy machine
 */
#include "support.h"

int main(int argc, char **argv)
{
	bool hop = argc > 1 && strcmp(argv[1], "hop") == 0;
	bool paced = argc > 1 && strcmp(argv[1], "paced") == 0;
	long number = 0, count;

	while (scanf("%ld", &count) == 1) {
		while (count-- > 0) {
			if (hop)
				move_to_cpu(number);
			if (paced && number % 1000 == 0)
				usleep(1000);
			numbered_call(++number);
		}
		announce("done");
	}
	return 0;
}
