/* lifecycle SCENARIO: signals, stops and exits, each arranged to happen in one order only. */
#include <linux/seccomp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "support.h"

static int sockets[2];

static void send_byte(int signal_number)
{
	(void)signal_number;
	send(sockets[1], "x", 1, 0);
}

static void receive_byte(void)
{
	char byte;

	recv(sockets[0], &byte, 1, 0);
}

static void handle_usr1(int flags)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = send_byte, .sa_flags = flags }, NULL);
}

static void mask_sigchld(int how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigprocmask(how, &set, NULL);
}

static void *interrupt_main_thread(void *unused)
{
	wait_until_blocked(getpid());
	tgkill(getpid(), getpid(), SIGUSR1);
	return unused;
}

static void handled(void)
{
	handle_usr1(0);
	kill(getpid(), SIGUSR1);
}

static void queued(void)
{
	handle_usr1(0);
	sigqueue(getpid(), SIGUSR1, (union sigval){ .sival_ptr = (void *)7 });
}

static void ignored(void)
{
	signal(SIGUSR1, SIG_IGN);
	kill(getpid(), SIGUSR1);
	kill(getpid(), SIGWINCH);
}

static void terminated(void)
{
	kill(getpid(), SIGTERM);
}

static void killed(void)
{
	pid_t child;

	mask_sigchld(SIG_BLOCK);
	child = fork();
	if (child == 0)
		pause();
	wait_until_blocked(child);
	kill(child, SIGKILL);
	wait(&(int){ 0 });
	mask_sigchld(SIG_UNBLOCK);
}

static void segfault(void)
{
	volatile int *volatile nowhere = (int *)16;

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	*nowhere = 1;
}

static void receive_with_interruption(int flags)
{
	pthread_t thread;

	handle_usr1(flags);
	thread = start_thread(interrupt_main_thread, NULL);
	receive_byte();
	pthread_join(thread, NULL);
}

static void interrupted(void)
{
	receive_with_interruption(0);
}

static void restarted(void)
{
	receive_with_interruption(SA_RESTART);
}

static void child_exits(void)
{
	if (fork() == 0) {
		wait_until_blocked(getppid());
		labelled_call("child");
		_exit(3);
	}
	wait(&(int){ 0 });
	labelled_call("parent");
}

static void stopped(void)
{
	pid_t child;

	mask_sigchld(SIG_BLOCK);
	child = fork();
	if (child == 0) {
		kill(getpid(), SIGSTOP);
		_exit(0);
	}
	waitpid(child, &(int){ 0 }, WUNTRACED);
	kill(child, SIGCONT);
	waitpid(child, &(int){ 0 }, 0);
}

static void *exit_process(void *unused)
{
	wait_until_blocked(getpid());
	_exit(4);
	return unused;
}

static void thread_exits(void)
{
	start_thread(exit_process, NULL);
	pause();
}

static void *execute_true(void *unused)
{
	wait_until_blocked(getpid());
	execl("/bin/true", "true", NULL);
	return unused;
}

static void thread_executes(void)
{
	start_thread(execute_true, NULL);
	pause();
}

static void *call_and_send(void *unused)
{
	wait_until_blocked(getpid());
	labelled_call("meanwhile");
	send_byte(0);
	pause();
	return unused;
}

static void overlapping(void)
{
	start_thread(call_and_send, NULL);
	receive_byte();
}

static void await_exit_of_leader(void)
{
	char state = 0;

	while (state != 'Z') {
		FILE *file = fopen("/proc/self/stat", "r");

		REQUIRE(file && fscanf(file, "%*d %*s %c", &state) == 1);
		fclose(file);
		usleep(1000);
	}
}

static void *outlive_and_exit(void *unused)
{
	await_exit_of_leader();
	_exit(3);
	return unused;
}

static void *outlive_and_die(void *unused)
{
	await_exit_of_leader();
	kill(getpid(), SIGWINCH);
	kill(getpid(), SIGTERM);
	return unused;
}

static void leader_exits_first(void)
{
	start_thread(outlive_and_exit, NULL);
	syscall(SYS_exit, 0);
}

static void signals_after_the_leader(void)
{
	start_thread(outlive_and_die, NULL);
	syscall(SYS_exit, 0);
}

static void orphan_is_not_stopped(void)
{
	REQUIRE(getsid(0) == getpid() || setsid() > 0);
	kill(getpid(), SIGTSTP);
}

static void forbidden_call(void)
{
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
	syscall(SYS_kill, INT32_MAX, 0);
}

static const struct {
	const char *name;
	void (*run)(void);
} scenarios[] = {
	{ "handled", handled },
	{ "queued", queued },
	{ "ignored", ignored },
	{ "terminated", terminated },
	{ "killed", killed },
	{ "segfault", segfault },
	{ "interrupted", interrupted },
	{ "restarted", restarted },
	{ "child_exits", child_exits },
	{ "stopped", stopped },
	{ "thread_exits", thread_exits },
	{ "thread_executes", thread_executes },
	{ "overlapping", overlapping },
	{ "leader_exits_first", leader_exits_first },
	{ "signals_after_the_leader", signals_after_the_leader },
	{ "orphan_is_not_stopped", orphan_is_not_stopped },
	{ "forbidden_call", forbidden_call },
};

int main(int argc, char **argv)
{
	REQUIRE(argc == 2 && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
	for (size_t i = 0; i < sizeof(scenarios) / sizeof(scenarios[0]); i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0) {
			scenarios[i].run();
			return 0;
		}
	}
	fprintf(stderr, "no scenario '%s'\n", argv[1]);
	return 1;
}
