#include "capture/images/notices.h"

#include <bpf/libbpf.h>

#include "capture/bpf/kernel.h"
#include "capture/bpf/programs.h"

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
	notices->registrar = kernel_program(kernel, "note_answerer");
	notices->map =
		kernel_map(kernel, channel == CHANNEL_GUARD ? "guard_notices" : "watcher_notices");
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

	run_program(notices->registrar, &channel, sizeof(channel));
}

bool was_left_unheld(const struct channel_state *state, const struct image_notice *notice)
{
	return !notice->is_held ||
	       __atomic_load_n(&state->given_up_at, __ATOMIC_ACQUIRE) >= notice->mapping.head.time;
}
