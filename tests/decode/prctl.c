/* Every option of prctl, with small, large and pointer arguments. */
/*
 * differs except with -X raw: GET_SPECULATION_CTRL.*PR_SPEC_\?.* = 0( \(PR_SPEC_\S+\))$
 * -- for an unknown misfeature, strace repeats the note of an earlier call
 */
#include "support.h"

#define LAST_OPTION 83

static const unsigned long other_options[] = { PR_SET_PTRACER, PR_SET_VMA, 0x41555856, -1 };

static void use_option(unsigned long option, void *pointer)
{
	for (unsigned long value = 0; value < 5; value++)
		CALL(SYS_prctl, DIRTY(option), value, value, value, pointer);
	CALL(SYS_prctl, option, 0, -1L, 5, UNREADABLE);
	CALL(SYS_prctl, option, -1L, -1L, -1L, -1L);
	CALL(SYS_prctl, option, DIRTY(1), DIRTY(2), DIRTY(3));
	CALL(SYS_prctl, option, 0x20010);
	CALL(SYS_prctl, option, 0x80000);
	CALL(SYS_prctl, option, pointer);
}

static void use_all_options(void)
{
	void *pointer = EDGE_NEW(uint64_t, 2);

	for (unsigned long option = 0; option <= LAST_OPTION; option++)
		use_option(option, pointer);
	for (size_t i = 0; i < ARRAY_SIZE(other_options); i++)
		use_option(other_options[i], pointer);
}

static void use_names(void)
{
	const char *long_name = "0123456789abcdefgh";

	for (size_t length = 13; length < 18; length++) {
		char *name = edge_copy(long_name, length);

		CALL(SYS_prctl, PR_SET_NAME, name);
		name[length - 1] = 0;
		CALL(SYS_prctl, PR_SET_NAME, name);
		CALL(SYS_prctl, PR_GET_NAME, edge_alloc(16));
	}
}

int main(void)
{
	use_names();
	CALL(SYS_prctl, PR_GET_DUMPABLE);
	CALL(SYS_prctl, PR_MCE_KILL_GET);
	CALL(SYS_prctl, PR_GET_SPECULATION_CTRL, PR_SPEC_STORE_BYPASS);
	CALL(SYS_prctl, PR_SET_SECUREBITS, 0x11);
	CALL(SYS_prctl, PR_GET_SECUREBITS);
	CALL(SYS_prctl, PR_GET_TIMERSLACK);
	CALL(SYS_prctl, PR_GET_TID_ADDRESS, UNREADABLE);

	FAKE_CALLS(SYS_prctl);
	use_all_options();
	for (int field = 5; field < 17; field++)
		CALL(SYS_prctl, PR_SET_MM, field);
	for (int bit = 0; bit < 6; bit++)
		CALL(SYS_prctl, PR_SET_SPECULATION_CTRL, PR_SPEC_L1D_FLUSH, 1 << bit);
}
