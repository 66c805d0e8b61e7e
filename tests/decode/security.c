/* Keys, Landlock and the attributes of security modules. Nothing here changes anything. */
#include <linux/keyctl.h>
#include <sys/uio.h>

#include "patterns.h"

enum {
	NR_LSM_GET = 459,
	NR_LSM_SET = 460,
	NR_LSM_LIST = 461
};

static void use_keys(void)
{
	char *text = edge_copy("ab\0cdefg", 8);
	int32_t *operation = edge_copy((int32_t[10]){ -1, 3, 4 }, 40);
	struct keyctl_kdf_params *derivation =
		EDGE_NEW(struct keyctl_kdf_params, text, text, 3, { 0 });

	CALL(SYS_add_key, text, text, text, 8, DIRTY(-1));
	CALL(SYS_add_key, NULL, UNREADABLE, text, 9, 5);
	CALL(SYS_request_key, text, text, NULL, DIRTY(-2));
	for (int code = 0; code < 34; code++) {
		CALL(SYS_keyctl, DIRTY(code), DIRTY(-(code % 10)), text, 4, text);
		CALL(SYS_keyctl, code, operation, -1L, text, text);
		CALL(SYS_keyctl, code, text, 0, 0, patterned(56, PATTERN_ONES));
	}
	for (int destination = -2; destination < 9; destination++)
		CALL(SYS_keyctl, KEYCTL_SET_REQKEY_KEYRING, destination);
	CALL(SYS_keyctl, KEYCTL_INSTANTIATE_IOV, 1, EDGE_NEW(struct iovec, text, 5), 2, -1);
	CALL(SYS_keyctl, KEYCTL_DH_COMPUTE, operation, text, 4, derivation);
	derivation->otherinfolen = 0;
	CALL(SYS_keyctl, KEYCTL_DH_COMPUTE, operation, text, 4, derivation);
}

static void use_landlock(void)
{
	for (enum pattern pattern = 0; pattern < PATTERN_POINTERS; pattern++) {
		for (int size = 0; size < 60; size += size % 8 ? 7 : 1)
			CALL(SYS_landlock_create_ruleset, patterned(size, pattern), size, size % 5);
		for (int type = 0; type < 4; type++) {
			CALL(SYS_landlock_add_rule, 0, DIRTY(type), patterned(12, pattern), type);
			CALL(SYS_landlock_add_rule, -1, type, patterned(16, pattern), DIRTY(-1));
		}
	}
	CALL(SYS_landlock_create_ruleset, patterned(48, PATTERN_ZEROS), -1L, DIRTY(-1));
	CALL(SYS_landlock_create_ruleset, patterned(40, PATTERN_ZEROS), 48, 0);
	CALL(SYS_landlock_restrict_self, DIRTY(0), DIRTY(-1));
}

static void use_contexts(void)
{
	const uint64_t two[] = { 101, 1, 40, 4, 0x636261, 104, 0, 40, 8, -1 };
	const int sizes[] = { 0, 31, 32, 34, 40, 60, 72, 80, 120 };
	uint64_t *contexts = EDGE_COPY(two);
	uint32_t *size = edge_alloc(sizeof(*size));

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		*size = sizes[i];
		CALL(NR_LSM_GET, DIRTY(99 + i), contexts, size, DIRTY(i % 4));
		CALL(NR_LSM_GET, 0, contexts + i, size, 1);
		CALL(NR_LSM_SET, 100, contexts, DIRTY(*size), i);
		CALL(NR_LSM_SET, 100, contexts + i, *size, 0);
	}
	CALL(NR_LSM_GET, 100, contexts, NULL, 1);
	CALL(NR_LSM_GET, 100, NULL, size, 1);
	for (contexts[0] = 99; contexts[0] < 115; contexts[0]++)
		CALL(NR_LSM_SET, 100, contexts, 32, 0);
	CALL(NR_LSM_LIST, contexts, size, DIRTY(1));
}

static void ask_the_kernel(void)
{
	char *answer = edge_alloc(256);

	CALL(SYS_keyctl, KEYCTL_CAPABILITIES, answer, 1);
	CALL(SYS_keyctl, KEYCTL_CAPABILITIES, answer, 256);
	CALL(SYS_landlock_create_ruleset, NULL, 0, 1);
	CALL(SYS_landlock_create_ruleset, EDGE_NEW(uint64_t, 1), 8, 0);
	CALL(NR_LSM_LIST, answer, EDGE_NEW(uint32_t, 256), 0);
	CALL(NR_LSM_LIST, answer, EDGE_NEW(uint32_t, 1), 0);
	CALL(NR_LSM_GET, 100, answer, EDGE_NEW(uint32_t, 256), 0);
}

int main(void)
{
	ask_the_kernel();
	for (int error = 0; error <= EPERM; error++) {
		FAIL_CALLS(error, SYS_add_key, SYS_request_key, SYS_keyctl, SYS_landlock_add_rule,
			   SYS_landlock_create_ruleset, SYS_landlock_restrict_self, NR_LSM_GET,
			   NR_LSM_SET, NR_LSM_LIST);
		use_keys();
		use_landlock();
		use_contexts();
	}
}
