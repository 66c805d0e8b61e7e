/* Tells in the stream why events were lost, and which may be missing uncounted. */
#include "base/descriptors.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "capture/capture_state.h"

/* Each completes "spoor lost 5 events ". */
static const struct {
	enum loss_cause cause;
	const char *text;
} explanations[] = {
	{ CAUSE_STOPPED, "while it was stopped" },
	{ CAUSE_BACKLOG_FULL, "while its output was not read in time and its backlog was full: " },
	{ CAUSE_DETACHING, "while it was detaching, at the end of the trace" },
	{ CAUSE_BLOCKED, "while it was blocked in the kernel, as by a file system that hangs" },
	{ CAUSE_STARVED,
	  "while it waited seconds for a CPU, a disk or a lock in the kernel; give it more CPU time, or set TMPDIR to a faster disk" },
	{ CAUSE_DROP_CHOSEN,
	  "to a full ring, as --when-full=drop allows; raise --ring-size, or trace less with -e" },
	{ CAUSE_NO_PAUSE,
	  "to a ring that filled faster than threads could be slowed; raise --ring-size, or trace less with -e" },
	{ CAUSE_MARK_BUFFER,
	  "to the program's full buffer of marks; rebuild it with the current spoor/trace.h" },
	{ CAUSE_NO_RING,
	  "to a full table in the kernel, or to hooks that interrupted one another; trace less with -e" },
};

static void add_loss_causes(struct buffer *text, u32 causes, const char *backlog_trouble)
{
	const char *separator = "";

	/* It is also what a loss looks like if the ring is emptied a moment after it. */
	if (causes & ~(CAUSE_NO_RING | CAUSE_MARK_BUFFER))
		causes &= ~CAUSE_NO_RING;
	for (size_t i = 0; i < ARRAY_SIZE(explanations); i++) {
		if (!(causes & explanations[i].cause))
			continue;
		buffer_printf(text, "%s%s%s", separator, explanations[i].text,
			      explanations[i].cause == CAUSE_BACKLOG_FULL ? backlog_trouble : "");
		separator = "; and ";
	}
}

/* A cause is known from the moment of a loss, so it usually comes before the count. */
void add_loss_cause(struct capture *capture)
{
	u32 causes = capture->backend->pacing->loss_causes |
		     (merger_feeds_have_lost(capture->merger) ? CAUSE_MARK_BUFFER : 0);
	u64 time = merger_watermark(capture->merger);
	SCOPED_BUFFER struct buffer text = { 0 };

	if (capture->cutoff && capture->backend->ops->cut_off)
		causes &= ~CAUSE_DETACHING;
	if (!(causes & ~capture->loss_causes) || !time)
		return;
	capture->loss_causes |= causes;
	add_loss_causes(&text, capture->loss_causes, capture->backlog_trouble);
	warnings_put(&capture->warnings, LOSS_CAUSE_TOPIC, buffer_text(&text));
	add_warning_record(&capture->batch, LOSS_CAUSE_TOPIC, buffer_text(&text), time);
}

static bool check_topic(struct capture *capture, u32 topic, bool last, struct error *error)
{
	struct backend *backend = capture->backend;

	if (topic < BACKEND_CHECK_COUNT)
		return !backend->ops->checks[topic] || backend->ops->checks[topic](backend, error);
	if (topic == TOPIC_BACKLOG)
		return backlog_check(capture->backlog, error);
	if (topic == TOPIC_DESCRIPTORS)
		return descriptors_check(error);

	struct source *source = capture->options.sources[topic - TOPIC_FIRST_SOURCE];

	return !HAS_STEP(source, drainer, check) || source->drainer->check(source, last, error);
}

void add_warning(struct capture *capture, u32 topic, bool last)
{
	struct error error;

	if (check_topic(capture, topic, last, &error))
		return;
	if (warnings_put(&capture->warnings, topic, error.message))
		add_warning_record(&capture->batch, topic, error.message,
				   merger_watermark(capture->merger));
	/* The closing lines do not repeat it. */
	if (last && topic >= TOPIC_FIRST_SOURCE &&
	    capture->options.sources[topic - TOPIC_FIRST_SOURCE]->has_warned) {
		free(capture->warnings.by_topic[topic]);
		capture->warnings.by_topic[topic] = NULL;
	}
}
