/*
 * A child executes a path and arguments that it has never touched. That is the usual state of a
 * program's constants after fork, and the memory is gone by the time the call returns.
 */
#include "support.h"

int main(void)
{
	char *arguments[] = { cold_string("cold-zero"), cold_string("cold-one"), NULL };
	char *environment[] = { cold_string("COLD=1"), NULL };
	char **cold_arguments = cold_copy(arguments, sizeof(arguments));
	char **cold_environment = cold_copy(environment, sizeof(environment));
	char *path = cold_string("/bin/true");
	int status;

	if (fork() == 0) {
		execve(path, cold_arguments, cold_environment);
		_exit(1);
	}
	REQUIRE(wait(&status) > 0 && status == 0);
	return 0;
}
