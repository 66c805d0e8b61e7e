/* spoor doctor: traces a small test program, once for each capability, and looks for the event. */
#include <fcntl.h>
#include <limits.h>
#include <linux/io_uring.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "cmd/commands.h"
#include "cmd/messages.h"
#include "cmd/run/backend_choice.h"

#define TEST_PROGRAM "run-test-program"
#define OUTPUT_LIMIT (1 << 20)
#define NAME_WIDTH 26

static const char usage[] =
	"usage: spoor doctor\n"
	"\n"
	"  spoor doctor        what works for this user, what does not, why, and what mends it\n"
	"  sudo spoor doctor   the same for root\n";

static const char epilogue[] = "It exits with 1 if no back end can trace system calls.\n";

static const struct trial {
	const char *name;
	const char *arguments[6]; /* before the test program; "@" is the file with the script */
	const char *expected;
	const char *remedy; /* if spoor itself has no complaint */
	const char *script;
	const char *suffix;
} trials[] = {
	{ "system calls, with BPF", { "--backend=bpf", "-e", "getppid" }, "getppid()" },
	{ "system calls, with ptrace", { "--backend=ptrace", "-e", "getppid" }, "getppid()" },
	{ "io_uring",
	  { "-e", "uring" },
	  "uring NOP",
	  "this kernel lacks it, or refuses it: see sysctl kernel.io_uring_disabled" },
	{ "scheduling", { "-e", "sched" }, "sched:wakeup" },
	{ "page faults", { "-e", "faults" }, "minor fault" },
	{ "tracepoints", { "-e", "raw_syscalls:sys_enter" }, "raw_syscalls:sys_enter" },
	{ "CPU samples", { "-e", "cpu-clock", "-F", "4000" }, "cpu-clock" },
	{ "user probes and USDT", { "-e", "uprobe:libc:getppid" }, "=== probe_libc:getppid" },
	{ "variables in libc", { "-e", "uprobe:libc:usleep useconds" }, "useconds=1000" },
	{ "kernel probes", { "-e", "kprobe:hrtimer_nanosleep" }, "=== probe:hrtimer_nanosleep" },
	{ "backtraces", { "-k", "-e", "getppid" }, "__libc_start_main" },
	{ "marks", { "-e", "marks" }, "<\"a mark\">" },
	{ "Python scripts",
	  { "script", "-e", "getppid", "-s", "@", "--" },
	  "it ran",
	  NULL,
	  "def trace_end(): print('it ran')\n",
	  ".py" },
	{ "Perl scripts",
	  { "script", "-e", "getppid", "-s", "@", "--" },
	  "it ran",
	  NULL,
	  "sub trace_end { print qq(it ran\\n) }\n",
	  ".pl" },
};

/* A zeroed entry is a no-op. */
static void submit_no_operation(void)
{
	struct io_uring_params parameters = { 0 };
	int ring = (int)syscall(SYS_io_uring_setup, 1, &parameters);
	char *queue = mmap(NULL, parameters.sq_off.array + sizeof(u32), PROT_READ | PROT_WRITE,
			   MAP_SHARED, ring, IORING_OFF_SQ_RING);

	if (queue == MAP_FAILED)
		return;
	*(u32 *)(queue + parameters.sq_off.tail) = 1;
	syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0);
}

static int run_test_program(void)
{
	static const char mark[] = "a mark";

	getppid();
	prctl(PR_SET_MM, mark, strlen(mark), 0, 0);
	submit_no_operation();
	usleep(1000);
	for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 200;)
		continue;
	/* At exit, a sanitized build would look for leaks with ptrace, and fail while traced. */
	_exit(0);
}

static char *write_script(const struct trial *trial)
{
	char *path = format_string("%s/spoor-doctor-XXXXXX%s", getenv("TMPDIR") ?: "/tmp",
				   trial->suffix);
	SCOPED_FD int fd = mkostemps(path, (int)strlen(trial->suffix), O_CLOEXEC);

	if (fd >= 0)
		dprintf(fd, "%s", trial->script);
	return path;
}

static void run_for_output(char **argv, struct buffer *output)
{
	SCOPED_FD int file = memfd_create("output", MFD_CLOEXEC);
	posix_spawn_file_actions_t actions;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, file, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, file, STDERR_FILENO);
	if (!posix_spawn(&child, argv[0], &actions, NULL, argv, environ))
		waitpid(child, NULL, 0);
	posix_spawn_file_actions_destroy(&actions);

	ssize_t size = pread(file, buffer_reserve(output, OUTPUT_LIMIT), OUTPUT_LIMIT, 0);

	output->size = size > 0 ? size : 0;
}

/* Spoor's last complaint has the cause and the remedy. */
static void explain(const struct trial *trial, const char *output)
{
	const char *complaint = NULL;

	for (const char *next = output; (next = strstr(next, "spoor: ")); next++) {
		if ((next == output || next[-1] == '\n') &&
		    !memmem(next, strcspn(next, "\n"), FALLBACK_PHRASE, strlen(FALLBACK_PHRASE)))
			complaint = next + strlen("spoor: ");
	}
	complaint = complaint ?: trial->remedy ?: "it ran, but saw no event; SPOOR_DEBUG=1 shows more";
	printf("no: %.*s\n", (int)strcspn(complaint, "\n"), complaint);
}

static bool run_trial(const struct trial *trial, char *self)
{
	char *argv[ARRAY_SIZE(trial->arguments) + 5] = { self }, **next = argv + 1;
	SCOPED_MEMORY char *script = trial->script ? write_script(trial) : NULL;
	SCOPED_BUFFER struct buffer output = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(trial->arguments) && trial->arguments[i]; i++)
		*next++ = strcmp(trial->arguments[i], "@") ? (char *)trial->arguments[i] : script;
	memcpy(next, (char *[]){ self, "doctor", TEST_PROGRAM }, 3 * sizeof(*next));
	printf("%-*s ", NAME_WIDTH, trial->name);
	fflush(stdout);
	run_for_output(argv, &output);

	/* A refusal may name the event too. */
	bool works = strstr(buffer_text(&output), trial->expected) &&
		     (script || strstr(output.bytes, "+++ exited with 0"));

	if (works)
		puts("yes");
	else
		explain(trial, output.bytes);
	if (script)
		unlink(script);
	return works;
}

static bool settle(struct run_plan *plan, struct error *error)
{
	return !plan->operand_count || !strcmp(*plan->operands, TEST_PROGRAM) ||
	       FAIL(error,
		    "doctor takes no arguments; to trace a program of that name, put -- before it");
}

static int run(const struct run_plan *plan)
{
	char self[PATH_MAX] = "";
	struct utsname machine;
	bool traces_calls = false;

	if (plan->operand_count)
		return run_test_program();
	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		return exit_status(
			false, &(struct error){ "/proc is not there; mount -t proc proc /proc" });
	uname(&machine);
	signal(SIGCHLD, SIG_DFL);
	printf("spoor %s on Linux %s (%s), as user %d\n\n", SPOOR_VERSION, machine.release,
	       machine.machine, geteuid());
	for (size_t i = 0; i < ARRAY_SIZE(trials); i++)
		traces_calls |= run_trial(&trials[i], self) && i < 2;
	return !traces_calls;
}

const struct subcommand doctor_subcommand = { "doctor", DOCTOR,		  usage,
					      epilogue, .settle = settle, run };
