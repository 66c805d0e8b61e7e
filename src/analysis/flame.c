#include "analysis/flame.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "event/faults.h"
#include "event/fields.h"
#include "event/mark.h"
#include "event/point.h"
#include "event/span.h"
#include "event/stack.h"

#define SPAN_DEPTH_LIMIT 256

/* Beyond this many nodes for messages, a message is only "mark". */
#define MESSAGE_LIMIT 10000

struct enclosing_span {
	const struct marked_span *span;
	struct flame_node *node;
	u64 covered; /* by what lies within it */
};

struct flame_thread {
	struct flame_node *root;
	struct enclosing_span *spans;
	size_t span_count;
	struct flame_node *sleeping;
	u64 sleeping_since;
};

static struct flame_node *child_of(struct flame *flame, const struct flame_node *parent,
				   const char *prefix, const char *name, const char *suffix)
{
	u32 index = parent ? parent->named.index : UINT32_MAX;

	flame->key.size = 0;
	buffer_add(&flame->key, &index, sizeof(index));
	buffer_add_text(&flame->key, prefix);
	buffer_add_text(&flame->key, *name ? name : "[no name]");
	buffer_add_text(&flame->key, suffix);

	struct flame_node *node = name_table_row(&flame->nodes, flame->key.bytes, flame->key.size);

	node->parent = parent;
	return node;
}

/* Flame graph tools know kernel frames by their suffix. */
static struct flame_node *child_for_frame(struct flame *flame, const struct flame_node *parent,
					  const struct frame *frame)
{
	const char *object = basename(frame->object ?: "unknown");

	if (frame->symbol)
		return child_of(flame, parent, "", frame->symbol, frame->kernel ? "_[k]" : "");
	return child_of(flame, parent, *object == '[' ? "" : "[", object,
			*object == '[' ? "" : "]");
}

static struct flame_node *add_frames(struct flame *flame, struct flame_node *node,
				     const struct event *event)
{
	struct stack stack;
	struct frame frame;

	if (!event_stack(event, &stack))
		return event_place(event, &frame) ? child_for_frame(flame, node, &frame) : node;

	u64 key = (u64)node->named.index << 32 | stack.id;
	struct flame_node *known = hash_map_find(&flame->stacks, key);

	if (known)
		return known;
	if (stack.cut != STACK_WHOLE)
		node = child_of(flame, node, "", "[cut short]", "");
	for (u32 i = stack.frame_count; i--;) {
		frame = stack_frame(&stack, i);
		node = child_for_frame(flame, node, &frame);
	}
	hash_map_put(&flame->stacks, key, node);
	return node;
}

/* An operation may end long after the spans in which it was submitted. */
static struct flame_node *base_of(struct flame *flame, struct flame_thread *thread,
				  const struct event *event)
{
	if (thread->span_count && event->kind != EVENT_OPERATION)
		return thread->spans[thread->span_count - 1].node;
	if (!thread->root || strcmp(flame_name(thread->root), event->thread->comm) != 0)
		thread->root = child_of(flame, NULL, "", event->thread->comm, "");
	return thread->root;
}

static void spend(struct flame_thread *thread, struct flame_node *node, u64 time)
{
	node->time += time;
	if (thread->span_count)
		thread->spans[thread->span_count - 1].covered += time;
}

static struct flame_node *end_span(struct flame_thread *thread, const struct event *event)
{
	for (size_t i = thread->span_count; i--;) {
		struct enclosing_span ended = thread->spans[i];
		u64 duration = event_duration(event);

		if (ended.span != event->span)
			continue;
		memmove(thread->spans + i, thread->spans + i + 1,
			(--thread->span_count - i) * sizeof(ended));
		ended.node->count++;
		ended.node->time += duration - MIN(ended.covered, duration);
		if (i)
			thread->spans[i - 1].covered += duration;
		return ended.node;
	}
	return NULL;
}

static struct flame_node *take_span(struct flame *flame, struct flame_thread *thread,
				    const struct event *event)
{
	if (event->span->state != SPAN_OPEN)
		return end_span(thread, event);
	if (thread->span_count < SPAN_DEPTH_LIMIT) {
		struct enclosing_span begun = { event->span,
						child_of(flame, base_of(flame, thread, event), "",
							 event->span->name, "") };

		begun.node->is_span = true;
		APPEND(thread->spans, thread->span_count, begun);
	}
	return NULL;
}

static struct flame_node *child_for_mark(struct flame *flame, struct flame_node *parent,
					 const struct event *event)
{
	size_t before = flame->nodes.count;
	struct mark mark;

	if (flame->message_count >= MESSAGE_LIMIT)
		return child_of(flame, parent, "", event_title(event), "");
	mark_read(event, &mark);

	struct flame_node *node = child_of(flame, parent, "", mark.text, "");

	flame->message_count += flame->nodes.count - before;
	return node;
}

/* The other counters of a perf.data count cycles, faults and so on. */
static bool period_is_time(const struct point *point)
{
	struct perf_event_attr event = { PERF_TYPE_SOFTWARE };

	if (point->attributes_size >= PERF_ATTR_SIZE_VER0)
		memcpy(&event, point->attributes, PERF_ATTR_SIZE_VER0);
	return (event.type == PERF_TYPE_SOFTWARE && event.config <= PERF_COUNT_SW_TASK_CLOCK) ||
	       !strcmp(point->name, "offcpu-time");
}

static struct flame_node *take_leaf(struct flame *flame, struct flame_thread *thread,
				    const struct event *event)
{
	struct flame_node *node = add_frames(flame, base_of(flame, thread, event), event);
	u64 time = event_duration(event);
	struct point_hit hit;

	if (event->kind == EVENT_POINT && point_hit_of(event, &hit) &&
	    hit.point->kind == POINT_CLOCK)
		time = period_is_time(hit.point) ? point_hit_period(&hit) : 0;
	else if (event->kind == EVENT_MARK)
		node = child_for_mark(flame, node, event);
	else if (event->kind == EVENT_FAULT)
		node = child_of(flame, node, "fault in ", fault_place(event), "");
	else if (event->kind == EVENT_OPERATION)
		node = child_of(flame, node, "uring ", event_title(event), "");
	else
		node = child_of(flame, node, "",
				event_category(event) ? event_title(event) : "off the CPU", "");
	node->count++;
	if (event->kind == EVENT_FAULT && event->thread->call && flame->info->has_calls)
		return node; /* its time is the call's */
	if (event->kind == EVENT_OPERATION)
		node->time += time;
	else
		spend(thread, node, time);
	return node;
}

static void end_sleep(struct flame_thread *thread, const struct event *event)
{
	if (thread->sleeping && event->time > thread->sleeping_since)
		spend(thread, thread->sleeping, event->time - thread->sleeping_since);
	thread->sleeping = NULL;
}

static void free_thread(void *thread)
{
	free(((struct flame_thread *)thread)->spans);
	free(thread);
}

struct flame_node *flame_take(struct flame *flame, const struct event *event)
{
	struct flame_thread *thread =
		hash_map_ensure(&flame->threads, event->thread->serial, sizeof(*thread));

	switch (event->kind) {
	case EVENT_EXIT:
	case EVENT_DETACH:
	case EVENT_SUPERSEDED:
	case EVENT_VANISH:
		end_sleep(thread, event);
		free_thread(hash_map_remove(&flame->threads, event->thread->serial));
		return NULL;
	case EVENT_SWITCH_OUT:
		/* Time off the CPU is also that of a call or of a fault, and counts only once. */
		if (flame->info->has_calls || flame->info->has_faults ||
		    !(event->record->flags & SWITCH_BLOCKED))
			return NULL;
		thread->sleeping_since = event->time;
		return thread->sleeping = take_leaf(flame, thread, event);
	case EVENT_SWITCH_IN:
		end_sleep(thread, event);
		return NULL;
	case EVENT_SPAN:
		return take_span(flame, thread, event);
	case EVENT_LOSS:
	case EVENT_WARNING:
		return NULL;
	default:
		return event_category(event) ? take_leaf(flame, thread, event) : NULL;
	}
}

void flame_init(struct flame *flame, const struct trace_info *info)
{
	*flame = (struct flame){ info, { sizeof(struct flame_node) } };
}

void flame_free(struct flame *flame)
{
	hash_map_free_with(&flame->threads, free_thread);
	name_table_free(&flame->nodes, NULL);
	hash_map_free(&flame->stacks);
	buffer_free(&flame->key);
}
