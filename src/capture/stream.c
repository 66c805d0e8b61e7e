/* Moves records from the rings through the merger to the backlog, and paces the targets by it. */
#include "base/memory.h"
#include "base/scoped.h"
#include "base/time_units.h"
#include "capture/capture_state.h"
#include "capture/clock.h"

#define TICK_PERIOD (200 * NS_PER_MS)

void note_progress(struct capture *capture)
{
	volatile struct pacing *pacing = capture->backend->pacing;

	pacing->heartbeat = clock_now();
	if ((pacing->is_crowded || pacing->crowding_cause) && !merger_is_crowded(capture->merger)) {
		pacing->is_crowded = false;
		pacing->crowding_cause = 0;
	}
}

void set_delay_cause(struct capture *capture, enum loss_cause cause, bool is_stalled)
{
	volatile struct pacing *pacing = capture->backend->pacing;

	if (pacing->is_crowded)
		note_crowding_cause(pacing, pacing->delay_cause);
	pacing->delay_cause = cause;
	pacing->is_stalled = is_stalled;
}

static void announce_full_backlog(struct capture *capture, const char *trouble)
{
	SCOPED_MEMORY char *text = format_string(
		"the output is behind and the backlog is full, so %s: %s",
		capture->options.when_full == WHEN_FULL_WAIT
			? "the program is slowed while the output moves, and events are lost while it stalls"
			: "events are being lost",
		trouble);

	capture->backlog_trouble = copy_string(trouble);
	capture->options.notify(text);
}

/* While the backlog is full the rings fill too, and the targets go at the output's pace. */
static bool backlog_has_room(struct capture *capture)
{
	struct error why;

	/* What the rings hold is kept, as there is no more to come. */
	if (capture->is_ending)
		return true;
	backlog_tend(capture->backlog);

	bool is_full = backlog_is_full(capture->backlog, &why);

	if (is_full && !capture->backlog_trouble)
		announce_full_backlog(capture, why.message);
	if (is_full)
		set_delay_cause(capture, CAUSE_BACKLOG_FULL,
				progress_has_stalled(&capture->output,
						     backlog_taken(capture->backlog), clock_now()));
	else if (capture->backlog_is_full)
		set_delay_cause(capture, 0, false);
	capture->backlog_is_full = is_full;
	return !is_full;
}

static void hand_over_batch(struct capture *capture)
{
	backlog_put(capture->backlog, &capture->batch);
	note_progress(capture);
}

/* Takes what the merger has let through. Returns false if it stopped for a full backlog. */
static bool take_merged(struct capture *capture)
{
	while (merger_has_more(capture->merger)) {
		const struct entry_record *cold =
			merger_take(capture->merger, &capture->batch, BATCH_SIZE);

		if (cold) {
			capture->backend->ops->complete_entry(
				capture->merger, capture->options.program, cold, &capture->batch);
			merger_skip(capture->merger);
		}
		if (capture->batch.size < BATCH_SIZE)
			continue;
		hand_over_batch(capture);
		if (!backlog_has_room(capture))
			return false;
	}
	return true;
}

/*
 * One soon follows each burst, for what the reader is holding back. The others tell how long the
 * targets were watched, also in the recording of a spoor that is killed.
 */
static void add_tick(struct capture *capture, bool had_records, bool ends, u64 now)
{
	struct record tick = { sizeof(tick), RECORD_TICK,
			       .time = merger_watermark(capture->merger) };

	bool is_due = !had_records && capture->tick_due && tick.time > capture->tick_due;

	if (had_records || is_due)
		capture->tick_due = now + (had_records ? TICK_DELAY : TICK_PERIOD);
	if (is_due || ends)
		buffer_add(&capture->batch, &tick, sizeof(tick));
}

/* These stand at the end of the stream, so no earlier record of their threads may be missing. */
static void add_own_records(struct capture *capture, bool sweeps, bool last)
{
	u32 topic_count = TOPIC_FIRST_SOURCE + capture->options.source_count;
	u64 time = merger_watermark(capture->merger);

	capture->backend->ops->take_losses(capture->backend, time, sweeps, last, &capture->batch);
	if (last && capture->reaping.task.head.size) {
		capture->reaping.task.head.time = time;
		buffer_add(&capture->batch, &capture->reaping, sizeof(capture->reaping));
	}
	FOR_EACH_SOURCE (source, &capture->options, drainer, warn)
		source->drainer->warn(source, time, &capture->batch);
	for (u32 topic = 0; capture->is_armed && (last || sweeps) && topic < topic_count; topic++)
		add_warning(capture, topic, last);
}

bool drain(struct capture *capture, u64 now, bool last)
{
	/* The sources count on all having been taken that they offered before. */
	if (!backlog_has_room(capture) || !take_merged(capture))
		return false;
	add_loss_cause(capture);
	clock_watch_poll(&capture->clock, &capture->backend->counters->clock_notes,
			 &capture->batch);
	FOR_EACH_SOURCE (source, &capture->options, drainer, poll)
		source->drainer->poll(source, now, &capture->batch);

	bool is_complete = merger_advance(capture->merger, now);

	FOR_EACH_SOURCE (source, &capture->options, drainer, offer) {
		if (merger_watermark(capture->merger))
			source->drainer->offer(source, capture->merger);
	}

	bool had_records = merger_has_more(capture->merger);

	if (!take_merged(capture))
		return false;
	add_loss_cause(capture);
	if (is_complete)
		add_own_records(capture, now == capture->swept, last);
	add_tick(capture, had_records, is_complete && capture->cutoff, now);
	hand_over_batch(capture);
	return is_complete;
}
