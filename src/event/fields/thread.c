/* What befalls a thread: signals, its end, and the loss of its events. */
#include <sys/wait.h>

#include "event/fields.h"
#include "event/names.h"

static const char *name_of_signal(const struct event *event)
{
	return signal_name(event->signal.number) ?: "unknown";
}

static void write_siginfo(const struct event *event, struct writer *out)
{
	out->ops->field(out, "info", FIELD_MERGED);
	event->signal.decoder->write_signal(event->signal.decoder, event->signal.record, out);
}

static void write_stopping(const struct event *event, struct writer *out)
{
	if (event->record->flags & SIGNAL_STOPS)
		write_boolean_field(out, "stops", true);
}

const struct event_type signal_type = { "signal", .name = name_of_signal,
					.arguments = write_siginfo, .outcome = write_stopping };

static void write_exit(const struct event *event, struct writer *out)
{
	int status = (int)event->exit_status;

	if (!WIFSIGNALED(status))
		return write_unsigned_field(out, "status", WEXITSTATUS(status));
	write_name_field(out, "signal", signal_name(WTERMSIG(status)), WTERMSIG(status));
	if (WCOREDUMP(status))
		write_boolean_field(out, "core_dumped", true);
}

const struct event_type exit_type = { "exit", .outcome = write_exit };

static void write_successor(const struct event *event, struct writer *out)
{
	write_unsigned_field(out, "superseded_by", event->successor->tid);
}

const struct event_type superseded_type = { "exit", .changes_state = true,
					    .outcome = write_successor };

static void write_loss(const struct event *event, struct writer *out)
{
	write_unsigned_field(out, "count", event->loss.events);
}

const struct event_type loss_type = { "lost", .outcome = write_loss };

static void write_warning(const struct event *event, struct writer *out)
{
	write_label_field(out, "message", event->warning.message);
}

const struct event_type warning_type = { "warning", .outcome = write_warning };
