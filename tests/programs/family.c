/*
 * A process with a thread, a child and a grandchild, which prints "ready" and waits for standard
 * input to end. Then it starts one more thread and child, and each member makes a labelled call.
 */
#include "support.h"

static int arrivals[2];

static void wait_for_end_of_input(void)
{
	char byte;

	REQUIRE(read(STDIN_FILENO, &byte, 1) == 0);
}

static void *old_member(void *label)
{
	REQUIRE(write(arrivals[1], "", 1) == 1);
	wait_for_end_of_input();
	labelled_call(label);
	return NULL;
}

static void *new_member(void *label)
{
	labelled_call(label);
	return NULL;
}

static void wait_for_children(void)
{
	while (wait(NULL) > 0)
		continue;
}

static void start_old_children(void)
{
	if (fork() != 0)
		return;
	old_member(fork() == 0 ? "old-grandchild" : "old-child");
	wait_for_children();
	_exit(0);
}

int main(void)
{
	pthread_t old_thread;
	char byte;

	REQUIRE(pipe(arrivals) == 0);
	start_old_children();
	old_thread = start_thread(old_member, "old-thread");
	for (int member = 0; member < 3; member++)
		REQUIRE(read(arrivals[0], &byte, 1) == 1);
	announce("ready");

	wait_for_end_of_input();
	labelled_call("main");
	pthread_join(old_thread, NULL);
	pthread_join(start_thread(new_member, "new-thread"), NULL);
	if (fork() == 0) {
		new_member("new-child");
		_exit(0);
	}
	wait_for_children();
	return 0;
}
