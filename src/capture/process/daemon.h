/*
 * For -D: the process that spoor was started in becomes the command, and spoor goes on as its
 * orphaned grandchild.
 *
 * Whoever waits for the command reads the trace next, and that lags. But a parent learns of a
 * process's end only once its ptrace tracer has. So the command always has one, which *holds* its
 * end until the trace is written: the ptrace back end's, or else spoor's first thread, which does
 * not stop it at calls and passes its signals on.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* How far spoor gets out of the way of a command that takes over its process. */
enum daemon_mode {
	DAEMON_NONE,
	DAEMON_GRANDCHILD,
	DAEMON_OWN_GROUP,
	DAEMON_OWN_SESSION
};

struct daemon;

/*
 * Returns in the grandchild, or sets errno. The first process calls `run`, which must not return,
 * with spoor's new pid. There must be no other thread.
 */
struct daemon *daemon_fork(enum daemon_mode mode, void (*run)(void *context, pid_t spoor),
			   void *context);

/* Another thread calls `run`, and then exit(). This one is at daemon_hold()'s service. */
void daemon_serve(struct daemon *daemon, int (*run)(void *context), void *context)
	__attribute__((noreturn));

/* Does nothing if the command has a tracer, or may not have one. */
void daemon_hold(struct daemon *daemon, bool dies_with_spoor);

/* For another holder, in a child that has kept the descriptor. False if it is interrupted. */
int daemon_hold_descriptor(const struct daemon *daemon);
bool daemon_await_output(const struct daemon *daemon);

/* The end of a container's first process kills spoor, so that one is held as it begins to exit. */
bool daemon_holds_at_exit_stop(const struct daemon *daemon);

/* Lets the parent learn that the command has ended. spoor's exit does so too. */
void daemon_let_go(struct daemon *daemon);

bool daemon_command_has_ended(const struct daemon *daemon, bool block);

/* Whether it has ended, or is held just before that. */
bool daemon_command_waits(const struct daemon *daemon);

/* Returns false unless the command has ended, and is held here. */
bool daemon_command_status(const struct daemon *daemon, int *status);

/* Turns what waitid() says of an end into what wait() would. */
int status_of_end(const siginfo_t *end);
