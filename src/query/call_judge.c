#include "query/call_judge.h"

#include <string.h>

#include "base/memory.h"

bool is_chosen_path(const struct call_filter_options *options, const void *path, size_t size)
{
	for (size_t i = 0; i < options->path_count; i++) {
		const char *chosen = options->paths[i];

		if (strlen(chosen) == size && !memcmp(chosen, path, size))
			return true;
	}
	return false;
}

static void match_string(struct writer *out, const void *bytes, size_t size, unsigned int flags)
{
	struct call_judge *judge = container_of(out, struct call_judge, matcher);

	if (flags & STRING_PATH && !(flags & STRING_CUT))
		judge->matched |= is_chosen_path(judge->options, bytes, size);
}

static void match_descriptor(struct writer *out, const struct descriptor *descriptor)
{
	struct call_judge *judge = container_of(out, struct call_judge, matcher);
	const char *path = descriptor->path;

	if (descriptor->number < 0)
		return;
	judge->matched |= number_set_has(&judge->options->descriptors, descriptor->number) ||
			  (path && is_chosen_path(judge->options, path, strlen(path)));
}

void call_judge_init(struct call_judge *judge, const struct call_filter_options *options)
{
	*judge = (struct call_judge){ options, { &judge->matcher_ops }, writer_ignoring_ops };
	judge->matcher_ops.string = match_string;
	judge->matcher_ops.descriptor = match_descriptor;
}

bool names_chosen_file(struct call_judge *judge, const struct call *call)
{
	if (!call_filter_reads_arguments(judge->options))
		return true;

	struct pieces pieces = pieces_of(&call->entry->task.head, sizeof(*call->entry));

	judge->matched = pieces_first_of_kind(&pieces, PIECE_CHOSEN);
	call_write(call, CALL_INPUTS, &judge->matcher);
	return judge->matched;
}

static enum call_status status_of(const struct call *call)
{
	switch (call->state) {
	case CALL_RETURNED:
		return call_failed(call) ? STATUS_FAILED : STATUS_SUCCESSFUL;
	case CALL_DETACHED:
		return STATUS_DETACHED;
	case CALL_RESULT_LOST:
		return STATUS_UNAVAILABLE;
	default:
		return STATUS_UNFINISHED;
	}
}

/* One that was found under way has lasted since then. Of others, one end was not seen at all. */
static bool has_duration(const struct call *call)
{
	return call->state != CALL_RESULT_LOST &&
	       (!call_lacks_start(call) || call->entry->task.head.flags & ENTRY_ATTACHED);
}

bool has_chosen_end(const struct call_judge *judge, const struct call *call, u64 time)
{
	return judge->options->statuses & status_of(call) &&
	       (!has_duration(call) || time - call->start >= judge->options->shortest_call);
}
