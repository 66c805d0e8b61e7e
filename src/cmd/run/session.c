#include "cmd/run/session.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "capture/clock.h"
#include "cmd/messages.h"
#include "cmd/run/closing_notes.h"
#include "cmd/run/interrupt_guard.h"
#include "cmd/run/output_watch.h"
#include "cmd/run/session_start.h"
#include "cmd/run/signals.h"

static void report_failure(struct session *session)
{
	struct error error;

	if (!session->has_told_failure && !command_check(session->command, &error))
		session->has_told_failure = !report_error(&error);
}

/* After an execve that has failed, the calls are spoor's own. */
static bool hides_record(const struct session *session, const struct record *record)
{
	const struct fetch_program *program = session->setup.capture.program;
	const struct entry_record *entry = (const void *)record;

	return record->kind == RECORD_CALL_ENTRY &&
	       !(program->calls[entry->abi][entry->slot].actions & CALL_EXECS);
}

/* For when something is to be said, or tracing is to end, at one record exactly. */
static void add_singly(struct session *session, const struct buffer *batch, bool has_failed)
{
	struct consumer *consumer = session->consumer;

	for (size_t done = 0; done < batch->size && !consumer->limit_reached;) {
		const struct record *record = (const void *)(batch->bytes + done);
		bool is_of_failure =
			has_failed && record->tid == (u32)command_pid(session->command);

		done += record->size;
		if (is_of_failure && record->kind == RECORD_EXIT) {
			consumer->sink->flush(consumer->sink);
			report_failure(session);
		}
		if (!is_of_failure || !hides_record(session, record))
			timeline_add(consumer->timeline, record, record->size);
	}
}

static bool take_batch(struct session *session, struct buffer *batch, bool is_last)
{
	struct consumer *consumer = session->consumer;

	if (session->late_start && !late_start_take(session->late_start, batch, is_last)) {
		late_start_free(session->late_start);
		session->late_start = NULL;
	}
	if (consumer->take_records)
		return consumer->take_records(consumer, batch);

	struct error failure;
	bool has_failed = session->command && !command_check(session->command, &failure);

	if (has_failed || session->plan->filter.call_limit)
		add_singly(session, batch, has_failed);
	else
		timeline_add(consumer->timeline, batch->bytes, batch->size);
	return consumer->sink->flush(consumer->sink);
}

static void watch_output(const struct session *session)
{
	const struct run_plan *plan = session->plan;
	struct output_watch_options watch = {
		*session->consumer->interrupts,
		plan->quiet_given,
		.skips_rest = plan->output.to_stderr && isatty(STDERR_FILENO) && !plan->counting,
	};

	output_watch_start(session->capture, &watch);
}

/* If others outlive the command, its parent waits only for the trace up to its end. */
static void let_ended_command_go(struct session *session)
{
	if (!session->command_end && daemon_command_waits(session->daemon))
		session->command_end = clock_now();
	if (session->command_end &&
	    timeline_time(session->consumer->timeline) >= session->command_end &&
	    capture_has_targets(session->capture))
		daemon_let_go(session->daemon);
}

static void follow(struct session *session)
{
	SCOPED_BUFFER struct buffer batch = { 0 };

	while (capture_next(session->capture, &batch) && take_batch(session, &batch, false)) {
		if (session->daemon)
			let_ended_command_go(session);
	}
	capture_stop(session->capture);
	if (session->consumer->limit_reached && !(session->plan->text.quiet & QUIET_ATTACH))
		print_message("System call limit has been reached, detaching tracees");
	batch.size = 0;
	if (session->late_start)
		take_batch(session, &batch, true);
	timeline_finish(session->consumer->timeline);
}

/* Returns a status as wait() gives it. Only a command that was traced to its end gives its own. */
static int await_command(struct session *session, int interrupt)
{
	sigset_t interrupts = *session->consumer->interrupts;
	int status = 0;

	if (!session->command)
		return interrupt;
	if (session->daemon || session->consumer->limit_reached ||
	    (interrupt &&
	     (capture_has_targets(session->capture) || capture_has_left_command(session->capture))))
		return interrupt;
	/* Nothing watches for interrupts now. The output may have left a SIGPIPE. */
	sigdelset(&interrupts, SIGPIPE);
	if (!interrupt)
		sigprocmask(SIG_UNBLOCK, &interrupts, NULL);
	command_wait(session->command, true, &status);
	return capture_has_left_command(session->capture) ? 0 : status;
}

/* Returns false if the output is incomplete. `status` is as wait() gives it. */
static bool run_to_end(struct session *session, int *status)
{
	const struct capture_options *options = &session->setup.capture;

	watch_output(session);
	follow(session);

	bool ok = consumer_close(session->consumer);
	struct output_watch_result watched = output_watch_stop();
	int interrupt = watched.signal ?: capture_interrupts(session->capture).signal;
	struct interrupt_guard guard = { 0 };

	/* These last lines may find stderr blocked too. */
	if (interrupt)
		interrupt_guard_start(&guard, &options->interrupts, ECHO_TIME, 0);
	*status = await_command(session, interrupt);
	if (session->command)
		report_failure(session);
	print_closing_notes(session->consumer, watched.bytes_skipped);
	interrupt_guard_stop(&guard);
	for (size_t i = 0; i < options->source_count; i++)
		ok &= !options->sources[i]->failed;
	return ok;
}

static int run_prepared(void *context)
{
	struct session *session = context;
	struct consumer *consumer = session->consumer;
	struct error error;
	int status = 0;
	bool ok = session_start(session, &error);

	if (!ok) {
		report_error(&error);
		if (session->capture)
			capture_stop(session->capture);
		consumer_close(consumer);
	} else {
		ok = run_to_end(session, &status);
	}

	if (session->daemon)
		daemon_let_go(session->daemon);
	command_free(session->command);
	capture_close(session->capture);
	consumer_free(consumer);
	capture_setup_free(&session->setup);
	buffer_free(&session->target);
	late_start_free(session->late_start);
	if (WIFSIGNALED(status))
		return die_of(WTERMSIG(status));
	return WEXITSTATUS(status) ?: !ok;
}

int run_session(struct consumer *consumer)
{
	const struct run_plan *plan = consumer->plan;
	struct session session = { plan,
				   consumer,
				   { plan->capture, plan->target.command, plan->events } };
	struct error error;

	consumer->info = &session.info;
	consumer->interrupts = &session.setup.capture.interrupts;
	if (!session_prepare(&session, &error))
		return exit_status(false, &error);
	if (session.daemon)
		daemon_serve(session.daemon, run_prepared, &session);
	return run_prepared(&session);
}
