/* What instructions do to a frame. */
#include "symbol/unwind/micro_ops.h"

#include "arch/arm64/arm64.h"
#include "arch/arm64/words.h"

#define ZERO_REGISTER 31

/* In a place where 31 is the zero register, and not the stack pointer. */
static uint8_t value_register(uint32_t word, unsigned int low)
{
	return bits(word, low, 5) == ZERO_REGISTER ? NO_OPERAND : bits(word, low, 5);
}

static uint32_t bit_of(uint8_t number)
{
	return number == NO_OPERAND ? 0 : 1U << number;
}

static void add_transfer(struct micro_ops *out, bool loads, bool is_whole, uint8_t value,
			 int64_t offset)
{
	if (is_whole && (!loads || value != NO_OPERAND))
		add_micro_op(out, loads ? MICRO_LOAD : MICRO_STORE, value, TEMPORARY_REGISTER,
			     offset);
	else if (loads)
		out->changed |= bit_of(value);
}

/* Loads and stores with an immediate offset, which may also move their base. */
static void translate_transfer(uint32_t word, struct effect effect, struct micro_ops *out)
{
	bool is_pair = bits(word, 28, 2) == 2, loads = effect.kind == EFFECT_LOAD;
	bool moves_base = is_pair ? bits(word, 23, 1) : !bits(word, 24, 1) && bits(word, 10, 1);
	bool is_whole = effect.size == (is_pair ? 16 : 8) && (is_pair || bits(word, 22, 2) < 2);
	int64_t distance =
		is_pair ? signed_bits(word, 15, 7) * (effect.size / 2) : signed_bits(word, 12, 9);
	uint8_t base = bits(word, 5, 5);

	add_micro_op(out, MICRO_ADD, TEMPORARY_REGISTER, base, effect.offset);
	if (!bits(word, 26, 1)) {
		add_transfer(out, loads, is_whole, value_register(word, 0), 0);
		if (is_pair)
			add_transfer(out, loads, is_whole, value_register(word, 10), 8);
	}
	if (moves_base)
		add_micro_op(out, MICRO_ADD, base, base, distance);
}

static void translate_wide_move(uint32_t word, struct micro_ops *out)
{
	unsigned int low = 16 * bits(word, 21, 2), variant = bits(word, 29, 2);
	uint64_t number = (uint64_t)bits(word, 5, 16) << low;

	if (variant == 3)
		out->list[out->count++] = (struct micro_op){ MICRO_INSERT, bits(word, 0, 5),
							     NO_OPERAND, low, bits(word, 5, 16) };
	else
		add_micro_op(out, MICRO_ADD, bits(word, 0, 5), NO_OPERAND,
			     (int64_t)((variant ? number : ~number) &
				       (word >> 31 ? UINT64_MAX : UINT32_MAX)));
}

static uint32_t changed_registers(register_set changed)
{
	uint32_t mask = 0;

	for (unsigned int i = 0; i <= ARM64_SP; i++)
		mask |= changed & REGISTER_BIT(arm64_general_register(i)) ? 1U << i : 0;
	return mask;
}

/* Those that may write only the vector register of the number that a general one would have. */
static bool writes_only_vectors(uint32_t word)
{
	bool converts = (word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000;
	bool copies_element = (word & 0xbfe0ec00) == 0x0e002c00; /* smov, umov */
	bool is_to_vector = converts && (bits(word, 16, 3) == 7 || bits(word, 17, 2) == 1);

	return bits(word, 25, 3) == 7 && (!converts || is_to_vector) && !copies_element;
}

static void translate(uint32_t word, struct effect effect, struct micro_ops *out)
{
	uint8_t target = bits(word, 0, 5), base = bits(word, 5, 5);

	if (effect.kind == EFFECT_LOAD || effect.kind == EFFECT_STORE) {
		translate_transfer(word, effect, out);
	} else if ((word & 0x0a000000) == 0x08000000) {
		/* Of the other loads and stores, the exclusive and atomic ones have more results.
		 */
		if (!bits(word, 26, 1) &&
		    (bits(word, 28, 2) != 3 || bits(word, 10, 2) != 2 || bits(word, 22, 2)))
			out->changed = bit_of(value_register(word, 0));
		if (bits(word, 24, 6) == 8)
			out->changed |=
				bit_of(value_register(word, 10)) | bit_of(value_register(word, 16));
	} else if ((word & 0xbf800000) == 0x91000000) { /* add, sub */
		add_micro_op(out, MICRO_ADD, target, base, effect.offset);
	} else if ((word & 0xbfe0e000) == 0x8b206000) { /* the same with a register, as for sp */
		out->list[out->count++] =
			(struct micro_op){ MICRO_ADD_REGISTER, target, base, bits(word, 16, 5),
					   (bits(word, 30, 1) ? -1 : 1) *
						   (1 << bits(word, 10, 3)) };
	} else if ((word & 0xffe0ffff) == 0xeb2063ff) { /* cmp sp, xN */
		add_micro_op(out, MICRO_COMPARE_WITH_STACK, value_register(word, 16), NO_OPERAND,
			     0);
	} else if ((word & 0xffe0ffe0) == 0xaa0003e0 && target != ZERO_REGISTER) { /* mov */
		add_micro_op(out, MICRO_ADD, target, value_register(word, 16), 0);
	} else if ((word & 0x1f800000) == 0x12800000 && target != ZERO_REGISTER) {
		translate_wide_move(word, out);
	} else if ((word & 0xffa0f800) == 0x04205000) { /* addvl, addpl */
		out->changed = 1U << target;
	} else if (!writes_only_vectors(word) && (word & 0x1fe00000) != 0x1a400000) { /* ccmp */
		out->changed = changed_registers(effect.changed);
	}
}

bool arm64_micro_ops_at(const struct binary *binary, uint64_t address, struct micro_ops *out)
{
	*out = (struct micro_ops){ 0 };
	if (!arm64_decode(binary, address, &out->instruction))
		return false;
	out->jumps_if_equal = out->instruction.condition == 0;
	out->jumps_unless_equal = out->instruction.condition == 1;
	translate(word_at(binary, address), arm64_effect_at(binary, address), out);
	return true;
}
