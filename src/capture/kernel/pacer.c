#include "capture/kernel/pacer.h"

#include <bpf/libbpf.h>
#include <stdlib.h>
#include <sys/param.h>

#include "abi/pacing.h"
#include "base/memory.h"
#include "capture/clock.h"
#include "capture/kernel/responder.h"
#include "trace.skel.h"

struct pacer {
	volatile struct pacing *state;
	int doorbell;
	pthread_t reader;
	struct responder *responder;
};

struct pacer *pacer_new(struct kernel *kernel)
{
	struct trace_bpf *skeleton = kernel->skeleton;
	struct pacer *pacer = allocate(1, sizeof(*pacer));

	pacer->state = &skeleton->bss->pacing;
	pacer->state->heartbeat = clock_now();
	pacer->doorbell = bpf_map__fd(skeleton->maps.priority_doorbell);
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
	pacer->reader = reader;
	pacer->responder = responder_start(pacer->doorbell, -1, PRIORITY_TOP, raise_reader, pacer);
	return pacer->responder;
}

void pacer_release_reader(struct pacer *pacer)
{
	responder_stop(pacer->responder);
	pacer->responder = NULL;
}

void pacer_note_progress(struct pacer *pacer, const struct merger *merger)
{
	pacer->state->heartbeat = clock_now();
	if (pacer->state->is_crowded && !merger_is_crowded(merger))
		pacer->state->is_crowded = false;
}

const char *pacer_loss_cause(const struct pacer *pacer)
{
	if (pacer->state->refusals & REFUSED_STALLED)
		return "while it got no CPU, or no room for its backlog, for seconds";
	return pacer->state->refusals & REFUSED_STOPPED ? "while it was stopped" : NULL;
}
