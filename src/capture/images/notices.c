#include "capture/images/notices.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "capture/bpf/kernel.h"
#include "capture/bpf/libbpf_options.h"
#include "capture/bpf/perf_links.h"
#include "capture/bpf/responder.h"

static int take_notice(void *context, void *data, size_t size)
{
	struct notices *notices = context;
	const struct image_notice *notice = data;

	notices->answer(notices->context, notice);
	if (notice->is_held)
		__atomic_sub_fetch(&notices->state->pending, 1, __ATOMIC_RELEASE);
	return 0;
}

bool notices_open(struct notices *notices, const struct kernel *kernel,
		  struct image_control *control, enum notice_channel channel)
{
	notices->channel = channel;
	notices->state = &control->channels[channel];
	notices->state->only_cpu = -1;
	notices->registrar = program_descriptor(kernel->object, "note_answerer");
	notices->map = bpf_object__find_map_fd_by_name(
		kernel->object, channel == CHANNEL_GUARD ? "guard_notices" : "watcher_notices");
	return (notices->ring = ring_buffer__new(notices->map, take_notice, notices, NULL));
}

void notices_close(struct notices *notices)
{
	ring_buffer__free(notices->ring);
	notices->ring = NULL;
}

void notices_take_over(const struct notices *notices)
{
	u64 channel = notices->channel;
	struct bpf_test_run_opts run = { .sz = OPTIONS_SIZE(bpf_test_run_opts),
					 .ctx_in = &channel,
					 .ctx_size_in = sizeof(channel) };

	bpf_prog_test_run_opts(notices->registrar, &run);
}

void notices_answer(struct notices *notices)
{
	consume_readable(notices->ring);
}

bool was_left_unheld(const struct channel_state *state, const struct image_notice *notice)
{
	return !notice->is_held ||
	       __atomic_load_n(&state->given_up_at, __ATOMIC_ACQUIRE) >= notice->mapping.head.time;
}
