#include "probe/plan/point_simulation.h"

#include <sys/uio.h>
#include <unistd.h>

/* The interpreter's reads take no context, as the kernel needs none. */
static _Thread_local const struct point_simulation *running;

static bool read_from(const void *start, size_t limit, void *to, size_t size, u64 address)
{
	u64 offset = address - (u64)start;

	if (offset > limit || size > limit - offset)
		return false;
	memcpy(to, (const u8 *)start + offset, size);
	return true;
}

static int point_read(void *to, size_t size, u64 address, bool user)
{
	struct iovec local = { to, size }, remote = { (void *)address, size };

	if (!size ||
	    (!user &&
	     (read_from(running->vectors, sizeof(running->vectors), to, size, address) ||
	      (running->raw && read_from(running->raw, running->raw_size, to, size, address)))))
		return 0;
	if (running->read ? running->read(running->context, to, size, address)
			  : process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size)
		return 0;
	memset(to, 0, size);
	return -1;
}

static long point_read_string(void *to, size_t size, u64 address, bool user)
{
	char *text = to;

	for (size_t i = 0; i + 1 < size; i++) {
		if (point_read(&text[i], 1, address + i, user))
			return -1;
		if (!text[i])
			return (long)i + 1;
	}
	text[size - 1] = '\0';
	return (long)size;
}

#include "abi/point_run.h"

bool point_simulate(const struct point_plan *plan, const struct point_simulation *simulation,
		    u8 data[POINT_DATA_REACH], struct point_hit *hit)
{
	static const struct point_record record = { .task.head.size = sizeof(record) };
	struct point_state state = { 0 };

	running = simulation;
	memcpy(state.r, simulation->registers, sizeof(simulation->registers));
	state.r[POINT_VECTORS] = (u64)simulation->vectors;
	state.r[POINT_CONTEXT] = (u64)simulation->raw;
	memset(data, 0, plan->steps->size);
	point_begin(&state, 0, plan->steps->size);
	while (state.step)
		state.step += point_take_step(&state, data, &plan->steps[state.step]);
	*hit = (struct point_hit){ plan->point, &record, .data = data, .size = state.used };
	return state.keep;
}
