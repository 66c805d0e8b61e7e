/* Each setting alone chooses the smallest variant that can honour it. */
#include "abi/settings.h"
#include "check.h"

#define VARIANT_WITH(...) variant_for(&(struct settings){ __VA_ARGS__ })

int main(void)
{
	CHECK(VARIANT_WITH(0) == VARIANT_LEAN);
	CHECK(VARIANT_WITH(.describes_descriptors = true, .reads_directly = true) == VARIANT_LEAN);
	CHECK(VARIANT_WITH(.describes_paths = true) == VARIANT_PATHS);
	CHECK(VARIANT_WITH(.describes_details = true) == VARIANT_RECORD);
	CHECK(VARIANT_WITH(.watches_faults = true) == VARIANT_RECORD);
	CHECK(VARIANT_WITH(.counts_only = true) == VARIANT_FULL);
	CHECK(VARIANT_WITH(.scope = SCOPE_ALL) == VARIANT_FULL);
	CHECK(VARIANT_WITH(.stacks.wanted = true) == VARIANT_FULL);
	CHECK(VARIANT_WITH(.describes_paths = true, .least_variant = VARIANT_FULL) == VARIANT_FULL);
	CHECK(VARIANT_WITH(.pid_level = 1, .least_variant = VARIANT_RECORD) == VARIANT_FULL);
	return 0;
}
