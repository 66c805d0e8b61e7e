#include "capture/marks/mark_claim.h"

#include <sys/param.h>

#include "capture/marks/mark_limits.h"

#define PRIVATE_SIZE (24U << 10) /* that a program maps beside its buffer */
#define V1_CGROUP_SHARE 16

static enum marks_found take(struct mark_memory *memory)
{
	u32 owner = mark_memory_claim(memory);

	if (!owner)
		return MARKS_ENABLED;
	return owner & SPOOR_OWNER_MASK ? MARKS_TAKEN : MARKS_ABSENT;
}

enum marks_found mark_claim(struct mark_memory *memory, const struct mark_request *request,
			    u64 other_session)
{
	struct spoor_buffer *shared = memory->shared;
	struct mark_footprint footprint = { SPOOR_BUFFER_SIZE, PRIVATE_SIZE, .is_mapped = true,
					    .is_optional = true };

	/* By now the descriptor may be that of a later offer. */
	if (READ_SHARED(shared->address) != request->address)
		return MARKS_ABSENT;
	if (READ_SHARED(shared->owner))
		return take(memory);
	if (READ_SHARED(shared->is_first) &&
	    (other_session || !process_can_spare((pid_t)request->task.head.tid, footprint))) {
		if (other_session)
			__atomic_store_n(&shared->session, other_session, __ATOMIC_RELEASE);
		mark_memory_refuse(memory);
		return MARKS_ABSENT;
	}
	__atomic_store_n(&shared->claimed, request->task.head.time, __ATOMIC_RELEASE);
	return take(memory);
}

enum marks_found mark_claim_v1(struct mark_memory *memory, const struct mark_request *request,
			       u64 limit)
{
	pid_t tid = (pid_t)request->task.head.tid;
	struct mark_footprint footprint = { request->number, V1_PRIVATE_SIZE, .is_mapped = true };

	/* Once the program has gone on, it keeps the buffer anyway. */
	if (!READ_SHARED(*memory->owner) && !process_can_spare(tid, footprint)) {
		mark_memory_refuse(memory);
		return MARKS_TOO_LARGE;
	}
	mark_memory_bound(memory, MIN(limit, memory_cgroup_limit(tid) / V1_CGROUP_SHARE));
	return take(memory);
}
