#include "capture/bpf/pacer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/bpf/libbpf_options.h"
#include "capture/bpf/responder.h"
#include "capture/clock.h"
#include "capture/ptrace/channel.h"
#include "trace.skel.h"

struct pacer {
	volatile struct pacing *state;
	struct trace_bpf *skeleton; /* either this */
	struct channel *channel;    /* or this */
	bool waits;
	pthread_t reader;
	struct responder *responder;
};

struct pacer *pacer_new(struct kernel *kernel, enum when_full when_full)
{
	struct pacer *pacer = allocate(1, sizeof(*pacer));

	pacer->waits = when_full == WHEN_FULL_WAIT;
	pacer->skeleton = kernel->skeleton;
	if (pacer->skeleton) {
		pacer->state = &pacer->skeleton->bss->pacing;
	} else {
		pacer->channel = channel_of(kernel->counters);
		pacer->channel->waits_for_room = pacer->waits;
		pacer->channel->spoor = pacer->channel->reader = getpid();
		pacer->state = &pacer->channel->pacing;
	}
	pacer->state->heartbeat = clock_now();
	return pacer;
}

void pacer_free(struct pacer *pacer)
{
	free(pacer);
}

/* The reader itself runs for too long to have the top priority. */
static void raise_reader(void *context)
{
	const struct pacer *pacer = context;
	int rival = (int)pacer->state->real_time_priority;

	if (rival)
		make_real_time(pacer->reader, MIN(rival + 1, PRIORITY_TOP));
}

bool pacer_watch_reader(struct pacer *pacer, pthread_t reader)
{
	if (!pacer->skeleton || !pacer->waits)
		return true;
	pacer->reader = reader;
	pacer->responder = responder_start(bpf_map__fd(pacer->skeleton->maps.priority_doorbell), -1,
					   PRIORITY_TOP, raise_reader, pacer);
	return pacer->responder;
}

void pacer_release_reader(struct pacer *pacer)
{
	responder_stop(pacer->responder);
	pacer->responder = NULL;
}

void pacer_introduce_reader(struct pacer *pacer)
{
	struct bpf_test_run_opts run = { .sz = OPTIONS_SIZE(bpf_test_run_opts) };

	pacer->state->heartbeat = clock_now();
	if (pacer->channel)
		pacer->channel->reader = gettid();
	else
		bpf_prog_test_run_opts(bpf_program__fd(pacer->skeleton->progs.note_reader_task),
				       &run);
}

void pacer_note_progress(struct pacer *pacer, const struct merger *merger)
{
	pacer->state->heartbeat = clock_now();
	if ((pacer->state->is_crowded || pacer->state->crowding_cause) &&
	    !merger_is_crowded(merger)) {
		pacer->state->is_crowded = false;
		pacer->state->crowding_cause = 0;
	}
}

void pacer_set_hindrance(struct pacer *pacer, enum loss_cause cause, bool is_stalled)
{
	volatile struct pacing *state = pacer->state;

	if (state->is_crowded)
		note_crowding_cause(state, state->hindrance);
	state->hindrance = cause;
	state->is_stalled = is_stalled;
}

u32 pacer_loss_causes(const struct pacer *pacer)
{
	return pacer->state->loss_causes;
}

u64 pacer_time_paused(const struct pacer *pacer)
{
	return pacer->state->time_paused;
}
