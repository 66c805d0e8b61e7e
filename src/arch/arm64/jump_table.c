/* As in: cmp w0, #N; b.hi default; ldrb w0, [x1, w0, uxtw]; adr x1, origin; add ...; br x0 */
#include "arch/arm64/arm64.h"
#include "arch/arm64/words.h"
#include "symbol/code/jump_tables.h"

#define CONDITION_HIGHER 8
#define CONDITION_NOT_HIGHER 9

bool arm64_find_jump_table(const struct binary *binary, const uint64_t *trail, size_t count,
			   struct jump_table *table)
{
	struct instruction instruction;
	bool is_bounded = false;

	for (size_t i = 1; i < count && arm64_decode(binary, trail[i], &instruction); i++) {
		uint32_t word = word_at(binary, trail[i]);

		if (instruction.control == CONTROL_BRANCH) {
			is_bounded = instruction.condition == (trail[i - 1] == instruction.target
								       ? CONDITION_NOT_HIGHER
								       : CONDITION_HIGHER);
			if (!is_bounded || !table->loaded_at || !table->origin || !table->shift)
				return false;
		} else if (is_bounded && (word & 0x7fc0001f) == 0x7100001f) { /* cmp */
			table->count = bits(word, 10, 12) + 1;
			return true;
		} else if (!table->origin && (word & 0x9f000000) == 0x10000000) { /* adr */
			table->origin = arm64_effect_at(binary, trail[i]).offset;
		} else if (!table->shift && (word & 0xffc01c00) == 0x8b000800) { /* add, times 4 */
			table->is_signed = bits(word, 21, 1) && bits(word, 15, 1);
			table->shift = 2;
		} else if (!table->loaded_at && (word & 0x3fe00c00) == 0x38600800) { /* ldr */
			table->loaded_at = trail[i];
			table->base = arm64_general_register(bits(word, 5, 5));
			table->entry_size = 1 << bits(word, 30, 2);
		}
	}
	return false;
}
