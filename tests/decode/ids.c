/* Ids, groups, sessions and capabilities. */
#include <linux/capability.h>

#include "support.h"

static void read_ids(void)
{
	static const int plain[] = { SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgrp,
				     SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid };
	uint32_t *ids = edge_alloc(64 * sizeof(*ids));

	for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
		CALL(plain[i]);
	CALL(SYS_getpgid, DIRTY(0));
	CALL(SYS_getsid, -1);
	CALL(SYS_getresuid, ids, ids + 1, ids + 63);
	CALL(SYS_getresgid, ids, NULL, UNREADABLE);
	CALL(SYS_getgroups, 0, NULL);
	CALL(SYS_getgroups, 64, ids);
	CALL(SYS_getgroups, -1, ids);
}

static void set_ids(void)
{
	static const int setters[] = { SYS_setuid,    SYS_setgid,   SYS_setfsuid, SYS_setfsgid,
				       SYS_setreuid,  SYS_setregid, SYS_setpgid,  SYS_setsid,
				       SYS_setresuid, SYS_setresgid };
	static const long counts[] = { 0, 1, 32, 33, 40, 41, 65536, 65537, -1, DIRTY(2) };
	uint32_t *groups = edge_alloc(40 * sizeof(*groups));

	intercept_calls(0, setters, ARRAY_SIZE(setters));
	for (size_t i = 0; i < ARRAY_SIZE(setters); i++) {
		CALL(setters[i], -1, 0xffff, DIRTY(7));
		CALL(setters[i], DIRTY(-2), DIRTY(-1), -1);
	}
	FAKE_CALLS(SYS_setgroups);
	groups[1] = -1;
	groups[2] = -2;
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		CALL(SYS_setgroups, counts[i], groups);
		CALL(SYS_setgroups, counts[i], groups + 38);
		CALL(SYS_setgroups, counts[i], UNREADABLE);
	}
}

static void use_capabilities(void)
{
	static const uint32_t versions[] = { 0, _LINUX_CAPABILITY_VERSION_1,
					     _LINUX_CAPABILITY_VERSION_2,
					     _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_header_struct *header = edge_alloc(sizeof(*header));
	struct __user_cap_data_struct *sets = edge_alloc(2 * sizeof(*sets));

	FAKE_CALLS(SYS_capset);
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		header->version = versions[i];
		CALL(SYS_capset, header, sets);
		CALL(SYS_capset, header, sets + 1);
		CALL(SYS_capget, header, sets);
		CALL(SYS_capget, header, NULL);
	}
	CALL(SYS_capset, NULL, sets);
	CALL(SYS_capset, UNREADABLE, sets);
	for (int bit = 0; bit < 32; bit++) {
		sets[0] = (struct __user_cap_data_struct){ 1U << bit, 0, -1 };
		sets[1] = (struct __user_cap_data_struct){ 0, 1U << bit, -1U << bit };
		CALL(SYS_capset, header, sets);
	}
}

/* Those that are meant to stay inside the kernel, but for the requests to restart. */
static void fail_with_internal_errors(void)
{
	for (int error = 517; error < 533; error++) {
		FAIL_CALLS(error, SYS_getppid);
		CALL(SYS_getppid);
	}
}

int main(void)
{
	read_ids();
	set_ids();
	use_capabilities();
	fail_with_internal_errors();
	return 0;
}
