/* Limits, usage, priorities, policies and CPUs. */
#include <linux/sched.h>
#include <linux/sched/types.h>
#include <sys/resource.h>
#include <sys/times.h>

#include "support.h"

static void use_limits(void *room)
{
	static const uint64_t limits[] = { 0, 1024, 1025, 2048, UINT32_MAX, 1ULL << 40, -1 };

	FAKE_CALLS(SYS_setrlimit);
	for (int resource = 0; resource < 17; resource++) {
		CALL(SYS_getrlimit, DIRTY(resource), room);
		CALL(SYS_prlimit64, 0, resource, NULL, room);
	}
	FAKE_CALLS(SYS_prlimit64);
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		struct rlimit64 *limit = EDGE_NEW(struct rlimit64, limits[i], ~limits[i]);

		CALL(SYS_setrlimit, RLIMIT_CORE, limit);
		CALL(SYS_prlimit64, -1, -1, limit, &limit->rlim_max);
	}
	for (int who = -3; who < 3; who++)
		CALL(SYS_getrusage, who, room);
	CALL(SYS_times, room);
	CALL(SYS_times, NULL);
	FAKE_CALLS(SYS_times);
	CALL(SYS_times, EDGE_NEW(struct tms, 0, 1, 12345, -1));
}

static void use_policies(void *room)
{
	CALL(SYS_sched_yield);
	CALL(SYS_sched_getscheduler, 0);
	CALL(SYS_sched_setscheduler, 0, SCHED_BATCH | SCHED_RESET_ON_FORK, EDGE_NEW(int, 0));
	CALL(SYS_sched_getscheduler, 0);
	CALL(SYS_sched_getscheduler, -1);
	CALL(SYS_sched_getparam, 0, room);
	CALL(SYS_sched_rr_get_interval, 0, room);
	FAKE_CALLS(SYS_setpriority, SYS_sched_setscheduler, SYS_sched_setparam);
	for (int i = -1; i < 9; i++) {
		CALL(SYS_getpriority, i, 0);
		CALL(SYS_setpriority, i, DIRTY(0), DIRTY(-i));
		CALL(SYS_sched_get_priority_max, i);
		CALL(SYS_sched_get_priority_min, DIRTY(i));
		CALL(SYS_sched_setscheduler, 0, i, UNREADABLE);
		CALL(SYS_sched_setscheduler, 0, i ^ SCHED_RESET_ON_FORK, NULL);
	}
	CALL(SYS_sched_setparam, 0, EDGE_NEW(int, -1));
}

static void use_attributes(void *room)
{
	static const unsigned int sizes[] = { 0, 1, 4, 47, 48, 52, 56, 60, 128, -1 };
	struct sched_attr *attr = edge_alloc(sizeof(*attr));

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		CALL(SYS_sched_getattr, 0, room, DIRTY(sizes[i]), 0);
	CALL(SYS_sched_getattr, 0, room, 56, -1);
	CALL(SYS_sched_setattr, 0, EDGE_NEW(struct sched_attr, .size = 4), 0);
	CALL(SYS_sched_setattr, 0, EDGE_NEW(uint32_t, 47), 0);
	FAKE_CALLS(SYS_sched_setattr);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		memset(attr, 0x81, sizeof(*attr));
		attr->size = sizes[i];
		CALL(SYS_sched_setattr, 0, attr, DIRTY(i));
		CALL(SYS_sched_setattr, 0, edge_copy(attr, 48), 0);
	}
	attr->size = sizeof(*attr);
	for (int i = 0; i < 36; i++) {
		attr->sched_policy = i / 9 - 1;
		attr->sched_flags = 1ULL << i % 9;
		CALL(SYS_sched_setattr, 0, attr, 0);
	}
	CALL(SYS_sched_setattr, 0, NULL, 0);
	CALL(SYS_sched_setattr, 0, UNREADABLE, 0);
}

static void use_cpus(void *room)
{
	static const unsigned int sizes[] = { 0, 1, 8, 9, 128, 136, -1 };

	FAKE_CALLS(SYS_sched_setaffinity);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		CALL(SYS_sched_getaffinity, 0, sizes[i], room);
		CALL(SYS_sched_setaffinity, 0, sizes[i], room);
		CALL(SYS_sched_setaffinity, 0, sizes[i], EDGE_NEW(uint64_t, 0x8000000000000105));
		CALL(SYS_sched_setaffinity, 0, sizes[i], NULL);
	}
	CALL(SYS_getcpu, room, edge_alloc(4), NULL);
	CALL(SYS_getcpu, UNREADABLE, NULL, room);
}

int main(void)
{
	void *room = edge_alloc(4096);

	use_limits(room);
	use_policies(room);
	use_attributes(room);
	use_cpus(room);
	return 0;
}
