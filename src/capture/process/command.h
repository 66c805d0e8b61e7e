/* Runs the traced command as a shell would have, once tracing is ready for it. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"
#include "capture/process/daemon.h"

struct command_options {
	char **argv;
	const char *argv0;  /* or NULL */
	const char *user;   /* NAME or UID:GID, or NULL */
	char **environment; /* NAME=VALUE sets, NAME removes */
	size_t environment_count;
	enum daemon_mode daemon;
	bool dies_with_spoor;
	bool tries_any_file; /* so the trace shows why it cannot be executed */
	bool allows_ptrace;  /* by any child of spoor, whatever Yama says */
	bool allows_filter;  /* of seccomp, which the program and its children would notice */
};

struct command;
struct sock_filter;

/* Returns the path of the program that a shell would run, for the caller to free. */
char *command_find(const char *name, struct error *error);

/*
 * Forks a child that waits; or with `daemon`, returns in another process and leaves this one
 * waiting. Call it before spoor changes its own signals or limits.
 */
struct command *command_prepare(const struct command_options *options, struct error *error);

pid_t command_pid(const struct command *command);

/* NULL unless spoor has left its process to the command. */
struct daemon *command_daemon(const struct command *command);

/* Takes one NAME=VALUE, over which the options' environment has the last word. */
void command_set_variable(struct command *command, const char *variable);

/* Returns once the child is ready, and only waits. */
void command_await_gate(struct command *command);

bool command_allows_filter(const struct command *command);

/* The child installs this seccomp filter just before its execve. */
void command_set_filter(struct command *command, const struct sock_filter *filter, size_t size);

/* Lets it run, and leaves it the descriptors that spoor inherited; see base/inherited.h. */
void command_release(struct command *command);

/* Returns false if it has not ended and `block` is false; or if a daemon cannot learn how. */
bool command_wait(struct command *command, bool block, int *status);

/* Returns false if the program could not be executed. */
bool command_check(const struct command *command, struct error *error);

/* A child that was never released exits without running anything. */
void command_free(struct command *command);
