#include "query/spans.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/program_name.h"
#include "event/mark.h"
#include "query/span_pairs.h"

/* A thread that never ends its spans must not use up the memory. */
#define OPEN_LIMIT 16384

struct open_span {
	struct marked_span span;
	char name[];
};

struct stack_of_spans {
	struct open_span **all;
	size_t count;
};

struct spanning_thread {
	const struct thread *thread;
	u32 depth;
	struct stack_of_spans stacks[]; /* one for each pair, and the last for marks */
};

struct spans {
	struct sink sink;
	struct sink *next;
	struct span_pair *pairs;
	size_t pair_count;
	struct hash_map threads;
};

static void emit(struct spans *spans, const struct event *cause, const struct thread *thread,
		 const struct marked_span *span)
{
	struct event event = *cause;

	event.kind = EVENT_SPAN;
	event.thread = thread;
	event.record = NULL;
	event.span = span;
	spans->next->take(spans->next, &event);
}

static void end_span(struct spans *spans, const struct event *cause, struct spanning_thread *owner,
		     struct open_span *open, enum span_state state)
{
	open->span.state = state;
	owner->depth--;
	emit(spans, cause, owner->thread, &open->span);
	free(open);
}

static void end_latest(struct spans *spans, const struct event *cause,
		       struct spanning_thread *owner, size_t index, enum span_state state)
{
	struct stack_of_spans *stack = &owner->stacks[index];

	end_span(spans, cause, owner, stack->all[--stack->count], state);
}

static void end_oldest(struct spans *spans, const struct event *cause,
		       struct spanning_thread *owner, size_t index, size_t count,
		       enum span_state state)
{
	struct stack_of_spans *stack = &owner->stacks[index];

	for (size_t i = count; i-- > 0;)
		end_span(spans, cause, owner, stack->all[i], state);
	stack->count -= count;
	memmove(stack->all, stack->all + count, stack->count * sizeof(struct open_span *));
}

static struct spanning_thread *owner_of(struct spans *spans, const struct thread *thread)
{
	struct spanning_thread *owner =
		hash_map_ensure(&spans->threads, thread->tid,
				sizeof(*owner) + (spans->pair_count + 1) * sizeof(*owner->stacks));

	owner->thread = thread;
	return owner;
}

static void begin_span(struct spans *spans, const struct event *event, size_t index,
		       const char *name, bool cut)
{
	struct spanning_thread *owner = owner_of(spans, event->thread);
	struct stack_of_spans *stack = &owner->stacks[index];
	size_t size = strlen(name) + 1;
	bool is_call = event->kind == EVENT_CALL_ENTRY;
	struct open_span *open = reallocate(NULL, 1, sizeof(*open) + size);

	if (stack->count == OPEN_LIMIT)
		end_oldest(spans, event, owner, index, OPEN_LIMIT / 2, SPAN_UNFINISHED);
	open->span = (struct marked_span){
		.name = memcpy(open->name, name, size),
		.start = is_call ? event->call->start : event->time,
		.depth = owner->depth++,
		.of_pair = index < spans->pair_count,
		.cut = cut,
		.times_at_start = is_call ? event->call->times_at_entry
					  : schedule_times(&event->thread->schedule, event->time),
	};
	APPEND(stack->all, stack->count, open);
	emit(spans, event, event->thread, &open->span);
}

static void take_marked_edge(struct spans *spans, const struct event *event)
{
	struct spanning_thread *owner = hash_map_find(&spans->threads, event->thread->tid);
	struct mark mark;

	if (mark_kind_of(event) == MARK_BEGIN) {
		mark_read(event, &mark);
		begin_span(spans, event, spans->pair_count, mark.text, mark.cut || mark.unreadable);
	} else if (owner && owner->stacks[spans->pair_count].count) {
		end_latest(spans, event, owner, spans->pair_count, SPAN_ENDED);
	} else {
		emit(spans, event, event->thread,
		     &(struct marked_span){ "", event->time, SPAN_END_ONLY });
	}
}

/* A thread that begins none of a pair's spans ends those of its process, the oldest first. */
static void end_pair(struct spans *spans, const struct event *event, size_t index)
{
	struct spanning_thread *owner = hash_map_find(&spans->threads, event->thread->tid);
	struct spanning_thread *oldest = NULL;
	size_t position = 0;

	if (owner && owner->stacks[index].count)
		return end_latest(spans, event, owner, index, SPAN_ENDED);
	if (spans->pairs[index].same_thread || (owner && owner->stacks[index].all))
		return;
	while ((owner = hash_map_next(&spans->threads, &position))) {
		if (owner->stacks[index].count && owner->thread->pid == event->thread->pid &&
		    (!oldest || owner->stacks[index].all[0]->span.start <
					oldest->stacks[index].all[0]->span.start))
			oldest = owner;
	}
	if (oldest)
		end_oldest(spans, event, oldest, index, 1, SPAN_ENDED);
}

static void take_with_pairs(struct spans *spans, const struct event *event)
{
	bool ends_after[spans->pair_count];

	for (size_t i = 0; i < spans->pair_count; i++) {
		ends_after[i] = span_pair_ends(&spans->pairs[i], event);
		if (!span_pair_starts(&spans->pairs[i], event))
			continue;
		if (ends_after[i])
			end_pair(spans, event, i);
		ends_after[i] = false;
		begin_span(spans, event, i, spans->pairs[i].text, false);
	}
	spans->next->take(spans->next, event);
	for (size_t i = spans->pair_count; i-- > 0;) {
		if (ends_after[i])
			end_pair(spans, event, i);
	}
}

static void abandon(struct spans *spans, const struct event *cause, struct spanning_thread *owner,
		    size_t first_stack)
{
	for (size_t i = spans->pair_count + 1; i-- > first_stack;) {
		while (owner->stacks[i].count)
			end_latest(spans, cause, owner, i, SPAN_UNFINISHED);
	}
}

static void free_thread(const struct spans *spans, struct spanning_thread *owner)
{
	for (size_t i = 0; i <= spans->pair_count; i++) {
		while (owner->stacks[i].count)
			free(owner->stacks[i].all[--owner->stacks[i].count]);
		free(owner->stacks[i].all);
	}
	free(owner);
}

static void end_thread(struct spans *spans, const struct event *event, u32 tid)
{
	struct spanning_thread *owner = hash_map_find(&spans->threads, tid);

	if (!owner)
		return;
	abandon(spans, event, owner, 0);
	hash_map_remove(&spans->threads, tid);
	free_thread(spans, owner);
}

/* An end may be among the lost, and the next one would then be taken for it. */
static void take_loss(struct spans *spans, const struct event *event)
{
	struct spanning_thread *owner = hash_map_find(&spans->threads, event->thread->tid);
	size_t position = 0;

	if (owner)
		abandon(spans, event, owner, 0);
	while (!event->thread->tid && (owner = hash_map_next(&spans->threads, &position)))
		abandon(spans, event, owner, 0);
}

static void take_exec(struct spans *spans, const struct event *event)
{
	u32 old_tid = ((const struct exec_record *)event->record)->old_tid;
	struct spanning_thread *owner = hash_map_find(&spans->threads, old_tid);

	if (old_tid != event->thread->tid)
		end_thread(spans, event, old_tid);
	else if (owner)
		abandon(spans, event, owner, spans->pair_count);
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct spans *spans = container_of(sink, struct spans, sink);

	switch (event->kind) {
	case EVENT_MARK:
		if (mark_kind_of(event) == MARK_BEGIN || mark_kind_of(event) == MARK_END)
			return take_marked_edge(spans, event);
		break;
	case EVENT_DETACH:
	case EVENT_EXIT:
	case EVENT_SUPERSEDED:
	case EVENT_VANISH:
		end_thread(spans, event, event->thread->tid);
		break;
	case EVENT_LOSS:
		take_loss(spans, event);
		break;
	case EVENT_EXEC:
		take_exec(spans, event);
		break;
	default:
		break;
	}
	if (spans->pair_count)
		take_with_pairs(spans, event);
	else
		spans->next->take(spans->next, event);
}

static bool flush(struct sink *sink)
{
	struct spans *spans = container_of(sink, struct spans, sink);

	return spans->next->flush(spans->next);
}

static void free_spans(struct spans *spans)
{
	HASH_MAP_FOR_EACH (struct spanning_thread, owner, &spans->threads)
		free_thread(spans, owner);
	for (size_t i = 0; i < spans->pair_count; i++)
		span_pair_free(&spans->pairs[i]);
	hash_map_free(&spans->threads);
	free(spans->pairs);
	free(spans);
}

static bool finish(struct sink *sink, struct error *error)
{
	struct spans *spans = container_of(sink, struct spans, sink);
	bool ok = spans->next->finish(spans->next, error);

	for (const struct span_pair *pair = spans->pairs;
	     ok && pair < spans->pairs + spans->pair_count; pair++) {
		if (!pair->start.seen || !pair->end.seen)
			fprintf(stderr,
				"%s: --span saw no event '%s'; check its name, and that -e captures it\n",
				program_name(),
				pair->start.seen ? pair->end.text : pair->start.text);
	}
	free_spans(spans);
	return ok;
}

struct sink *spans_new(const struct span_options *options, struct sink *next)
{
	struct spans *spans = allocate(1, sizeof(*spans));

	*spans = (struct spans){ { take_event, flush, finish }, next };
	for (size_t i = 0; i < options->pair_count; i++)
		APPEND(spans->pairs, spans->pair_count, span_pair_of(options->pairs[i]));
	return &spans->sink;
}
