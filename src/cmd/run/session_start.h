/* The first half of a live run: from its plan to a capture that is under way. */
#pragma once

#include <sys/utsname.h>

#include "cmd/run/consumer.h"
#include "cmd/run/selector.h"
#include "cmd/sources/sources.h"
#include "event/late_start.h"

struct session {
	const struct run_plan *plan;
	struct consumer *consumer;
	struct capture_setup setup;
	struct command *command;
	struct daemon *daemon; /* with -D */
	u64 command_end;       /* when a daemon saw it */
	bool has_told_failure; /* of the command's execve */
	struct selector selector;
	struct capture *capture;
	struct trace_info info;
	struct utsname machine;
	struct buffer target;
	struct late_start *late_start; /* until it has passed */
};

/* Chooses the back end. With -D it returns in the daemon. */
bool session_prepare(struct session *session, struct error *error);

/* Arms the capture, opens the consumer, and lets the command run. */
bool session_start(struct session *session, struct error *error);
