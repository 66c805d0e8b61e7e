/* Enters namespaces in each way, and prints those that each call has led to, as /proc has them. */
#include <fcntl.h>
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "../decode/support.h"

static void print_namespaces(long pid, const char *names)
{
	char name[8], path[64], link[64];

	for (int size; sscanf(names, "%7s%n", name, &size) == 1; names += size) {
		snprintf(path, sizeof(path), "/proc/%ld/ns/%s", pid, name);
		printf("%.*s ", (int)readlink(path, link, sizeof(link)), link);
	}
	puts("");
}

static void print_child(long pid, const char *names)
{
	REQUIRE(pid >= 0);
	while (!pid)
		pause();
	print_namespaces(pid, names);
	kill((pid_t)pid, SIGKILL);
	wait(NULL);
}

int main(void)
{
	int uts = open("/proc/self/ns/uts", O_RDONLY);
	struct clone_args all = { CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNS | CLONE_NEWNET |
					  CLONE_NEWPID | CLONE_NEWTIME | CLONE_NEWUTS |
					  CLONE_NEWUSER,
				  .exit_signal = SIGCHLD };

	print_child(CALL(SYS_clone, SIGCHLD), "");
	print_child(CALL(SYS_clone, CLONE_NEWUTS | CLONE_NEWPID | SIGCHLD), "pid uts");
	print_child(CALL(SYS_clone3, &all, sizeof(all)), "cgroup ipc mnt net pid time uts user");
	REQUIRE(!unshare(CLONE_NEWIPC | CLONE_NEWUTS));
	print_namespaces(getpid(), "ipc uts");
	REQUIRE(!setns(uts, CLONE_NEWUTS));
	print_namespaces(getpid(), "uts");
	REQUIRE(setns(uts, CLONE_NEWIPC));
	print_namespaces(getpid(), "");
	return 0;
}
