#include "cmd/run/selector.h"

#include "base/memory.h"

static bool selects_entry(struct call_selector *calls, const struct entry_record *entry)
{
	static const struct definitions none;
	struct selector *selector = container_of(calls, struct selector, calls);
	struct call call = { entry, .decoder = selector->decoder, .definitions = &none };

	return names_chosen_file(&selector->judge, &call);
}

static bool selects_exit(struct call_selector *calls, const struct entry_record *entry,
			 const struct return_record *exit)
{
	struct call call = { entry, exit, .start = entry->task.head.time, .state = CALL_RETURNED };

	return has_chosen_end(&container_of(calls, struct selector, calls)->judge, &call,
			      exit->head.time);
}

void selector_init(struct selector *selector, const struct call_filter_options *options,
		   const struct call_decoder *decoder)
{
	selector->calls =
		(struct call_selector){ call_filter_reads_arguments(options) ? selects_entry : NULL,
					selects_exit, options->call_limit };
	selector->decoder = decoder;
	call_judge_init(&selector->judge, options);
}
