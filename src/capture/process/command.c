#include "capture/process/command.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi/integers.h"
#include "base/descriptors.h"
#include "base/inherited.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/scoped.h"
#include "capture/process/own_tasks.h"
#include "capture/process/reaper.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"
#define NOT_EXECUTABLE "it must be a file with the permission to execute"

struct identity {
	const char *name; /* NULL if given by numbers */
	uid_t uid;
	gid_t gid;
};

struct failure {
	int code;
	bool of_identity;
};

/* Shared with the child, so that it needs no descriptor to talk through. */
struct shared_state {
	struct failure failure;
	bool is_waiting;
	char variable[PATH_MAX];
	u16 filter_size;
	struct sock_filter filter[BPF_MAXINSNS];
};

struct command {
	char *path;
	const char *user;
	struct identity identity;
	bool allows_filter;
	pid_t pid;
	struct child *child; /* or else */
	struct daemon *daemon;
	int gate;
	struct shared_state *shared;
};

/* What the child needs until its execve. */
struct launch {
	const struct command *command;
	const struct command_options *options;
	int gate;
};

static bool is_executable(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

/* An empty folder is the current one. */
static char *path_in(const char *folder, int size, const char *name)
{
	SCOPED_MEMORY char *current = size ? NULL : getcwd(NULL, 0);

	if (!size) {
		folder = current ?: ".";
		size = (int)strlen(folder);
	}
	return format_string("%.*s/%s", size - (folder[size - 1] == '/'), folder, name);
}

char *command_find(const char *name, struct error *error)
{
	if (strchr(name, '/')) {
		if (!stat(name, &(struct stat){ 0 }))
			return copy_string(name);
		error_set(error, "Cannot stat '%s': %s; check the path", name, strerror(errno));
		return NULL;
	}
	for (const char *folder = getenv("PATH") ?: DEFAULT_PATH; *name; folder++) {
		int size = (int)strcspn(folder, ":");
		char *path = path_in(folder, size, name);

		if (is_executable(path))
			return path;
		free(path);
		folder += size;
		if (!*folder)
			break;
	}
	error_set(
		error,
		"Cannot find executable '%s'; it is not found in PATH, so check the name, or give its path",
		name);
	return NULL;
}

static bool check_file(const char *path, struct error *error)
{
	return is_executable(path) || FAIL(error, "cannot run '%s': " NOT_EXECUTABLE, path);
}

static bool find_identity(const char *user, struct identity *identity, struct error *error)
{
	const char *colon = strchr(user, ':');

	if (geteuid())
		return FAIL(error, "only root can run a command as '%s'; use sudo", user);
	if (colon) {
		SCOPED_MEMORY char *first = format_string("%.*s", (int)(colon - user), user);
		uint64_t uid = 0, gid = 0;
		bool ok = parse_unsigned(first, UINT32_MAX - 1, &uid) &&
			  parse_unsigned(colon + 1, UINT32_MAX - 1, &gid);

		*identity = (struct identity){ NULL, uid, gid };
		return ok ||
		       FAIL(error, "Invalid UID:GID pair '%s'; give a name, or UID:GID as numbers",
			    user);
	}

	const struct passwd *entry = getpwnam(user);

	if (!entry)
		return FAIL(error, "Cannot find user '%s'; give a known name, or UID:GID", user);
	*identity = (struct identity){ user, entry->pw_uid, entry->pw_gid };
	return true;
}

static bool become(const struct identity *identity)
{
	return !(identity->name ? initgroups(identity->name, identity->gid) : setgroups(0, NULL)) &&
	       !setgid(identity->gid) && !setuid(identity->uid);
}

/* Giving up new privileges is the price for a user, who gains none under ptrace anyway. */
static bool install_filter(struct shared_state *shared)
{
	struct sock_fprog filter = { shared->filter_size, shared->filter };

	for (int attempt = 0; filter.len && attempt < 2; attempt++) {
		if (!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
			     &filter))
			return true;
		prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	}
	return !filter.len;
}

static void change_environment(const struct launch *launch)
{
	const struct command_options *options = launch->options;

	if (*launch->command->shared->variable)
		putenv(launch->command->shared->variable);
	for (size_t i = 0; i < options->environment_count; i++) {
		if (strchr(options->environment[i], '='))
			putenv(options->environment[i]);
		else
			unsetenv(options->environment[i]);
	}
}

static void __attribute__((noreturn)) run_command(void *context, pid_t spoor)
{
	const struct launch *launch = context;
	const struct command *command = launch->command;
	const struct command_options *options = launch->options;
	char go;

	close(command->gate);
	descriptors_restore_limit();
	if (options->argv0)
		options->argv[0] = (char *)options->argv0;
	if (options->user && !become(&command->identity))
		command->shared->failure = (struct failure){ errno, true };
	if (options->dies_with_spoor && !options->daemon)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (options->allows_ptrace || options->daemon)
		prctl(PR_SET_PTRACER, spoor);
	__atomic_store_n(&command->shared->is_waiting, true, __ATOMIC_RELEASE);
	if (read(launch->gate, &go, 1) == 1 && !command->shared->failure.code) {
		change_environment(launch);
		if (install_filter(command->shared))
			execv(command->path, options->argv);
		command->shared->failure.code = errno;
	}
	_exit(1);
}

static void run_child(void *launch)
{
	run_command(launch, getppid());
}

static bool fork_child(struct command *command, const struct command_options *options)
{
	int gate[2];

	command->shared = map_shared(sizeof(*command->shared));
	if (!command->shared || pipe2(gate, O_CLOEXEC))
		return false;
	command->gate = gate[1];
	inherited_note();

	struct launch launch = { command, options, gate[0] };

	command->pid = getpid();
	if (options->daemon)
		command->daemon = daemon_fork(options->daemon, run_command, &launch);
	else if ((command->child = child_fork(run_child, &launch)))
		command->pid = child_pid(command->child);
	close(gate[0]);
	return command->child || command->daemon;
}

struct command *command_prepare(const struct command_options *options, struct error *error)
{
	struct command *command = allocate(1, sizeof(*command));

	command->gate = -1;
	command->user = options->user;
	command->allows_filter = options->allows_filter;
	command->path = command_find(options->argv[0], error);
	if (command->path && (options->tries_any_file || check_file(command->path, error)) &&
	    (!options->user || find_identity(options->user, &command->identity, error))) {
		if (fork_child(command, options))
			return command;
		error_set(error, "cannot start '%s': %s; raise the limit (ulimit)", command->path,
			  strerror(errno));
	}
	command_free(command);
	return NULL;
}

pid_t command_pid(const struct command *command)
{
	return command->pid;
}

struct daemon *command_daemon(const struct command *command)
{
	return command->daemon;
}

void command_set_variable(struct command *command, const char *variable)
{
	snprintf(command->shared->variable, sizeof(command->shared->variable), "%s", variable);
}

static bool has_ended(struct command *command)
{
	return command->daemon ? daemon_command_has_ended(command->daemon, false)
			       : child_wait(command->child, false, &(int){ 0 });
}

void command_await_gate(struct command *command)
{
	while (!__atomic_load_n(&command->shared->is_waiting, __ATOMIC_ACQUIRE) &&
	       !has_ended(command))
		usleep(20);
}

bool command_allows_filter(const struct command *command)
{
	return command->allows_filter;
}

void command_set_filter(struct command *command, const struct sock_filter *filter, size_t size)
{
	memcpy(command->shared->filter, filter, size * sizeof(*filter));
	command->shared->filter_size = size;
}

void command_release(struct command *command)
{
	inherited_release();
	/* If this fails the child is dead, which waiting for it will show. */
	(void)!write(command->gate, "", 1);
	close(command->gate);
	command->gate = -1;
}

bool command_wait(struct command *command, bool block, int *status)
{
	if (command->daemon)
		return daemon_command_has_ended(command->daemon, block) &&
		       daemon_command_status(command->daemon, status);
	return child_wait(command->child, block, status);
}

bool command_check(const struct command *command, struct error *error)
{
	int code = command->shared->failure.code;

	if (code && command->shared->failure.of_identity)
		return FAIL(error, "cannot become the user '%s': %s", command->user,
			    strerror(code));
	return !code || FAIL(error, "exec: %s%s", strerror(code),
			     code == ENOEXEC  ? "; a script needs a #! line"
			     : code == EACCES ? "; " NOT_EXECUTABLE
			     : code == ENOENT ? "; its interpreter is missing"
					      : "");
}

void command_free(struct command *command)
{
	if (!command)
		return;
	if (command->gate >= 0) {
		close(command->gate);
		if (command->child)
			child_wait(command->child, true, &(int){ 0 });
	}
	/* The first thread needs a daemon for good. */
	child_free(command->child);
	if (command->shared)
		munmap(command->shared, sizeof(*command->shared));
	free(command->path);
	free(command);
}
