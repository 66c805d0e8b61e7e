/* Sets the clock ahead and back. After each step it makes a call whose label is the Unix time. */
#include <time.h>

#include "support.h"

static void step(time_t seconds)
{
	struct timespec now;
	char label[32];

	clock_gettime(CLOCK_REALTIME, &now);
	now.tv_sec += seconds;
	REQUIRE(!seconds || !clock_settime(CLOCK_REALTIME, &now));
	snprintf(label, sizeof(label), "%ld", now.tv_sec);
	labelled_call(label);
}

int main(int argc, char **argv)
{
	step(0);
	step(86400);
	step(-90000);
	/* For a recording's checkpoint. */
	for (int i = 0; i < atoi(argv[argc - 1]); i++)
		numbered_call(i);
	usleep(500000);
	step(0);
	step(3600);
	return 0;
}
