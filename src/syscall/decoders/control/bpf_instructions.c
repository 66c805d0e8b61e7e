/* BPF instructions, classic and extended. */
#include <linux/bpf.h>
#include <linux/filter.h>

#include "syscall/decoders/shared.h"

typedef void operand_decoder(struct decoder *d, u16 code, u32 operand);

static void write_stray_bits(struct decoder *d, u16 bits)
{
	if (!bits)
		return;
	write_number(d->out, bits, NUMBER_HEX);
	write_comment(d->out, "BPF_???");
}

static void write_calculation(struct decoder *d, enum type_id operations, u16 code)
{
	decode_as(d, TYPE_bpf_source, BPF_SRC(code));
	decode_as(d, operations, BPF_OP(code));
}

/* The last two classes are different ones in classic and in extended programs. */
static void write_code(struct decoder *d, u16 code, bool extended)
{
	u16 rest = code & ~BPF_CLASS(0xff);

	write_begin(d->out, GROUP_OR);
	decode_as(d, extended ? TYPE_bpf_class : TYPE_classic_bpf_class, BPF_CLASS(code));
	switch (BPF_CLASS(code)) {
	case BPF_ST:
	case BPF_STX:
		if (!extended) {
			write_stray_bits(d, rest);
			break;
		}
		__attribute__((fallthrough));
	case BPF_LD:
	case BPF_LDX:
		decode_as(d, TYPE_bpf_operand_size, BPF_SIZE(code));
		decode_as(d, extended ? TYPE_bpf_mode : TYPE_classic_bpf_mode, BPF_MODE(code));
		break;
	case BPF_ALU:
		write_calculation(d, TYPE_bpf_arithmetic, code);
		break;
	case BPF_JMP:
		write_calculation(d, TYPE_bpf_jump, code);
		break;
	case BPF_RET:
		if (extended) {
			write_stray_bits(d, rest);
			break;
		}
		decode_as(d, TYPE_bpf_return_source, BPF_RVAL(code));
		write_stray_bits(d, rest & ~BPF_RVAL(0xff));
		break;
	default:
		if (extended) {
			write_calculation(d, TYPE_bpf_arithmetic, code);
			break;
		}
		decode_as(d, TYPE_bpf_transfer, BPF_MISCOP(code));
		write_stray_bits(d, rest & ~BPF_MISCOP(0xff));
	}
	write_end(d->out);
}

void decode_bpf_code(struct decoder *d, struct value value)
{
	write_code(d, value_number(value), true);
}

static void write_classic(struct decoder *d, struct value value, operand_decoder *decode_operand)
{
	u16 code = field_number(value, "code");
	bool jumps = field_number(value, "jt") || field_number(value, "jf");

	write_begin_labelled(d->out, GROUP_CALL, jumps ? "BPF_JUMP" : "BPF_STMT");
	write_field(d->out, "code");
	write_code(d, code, false);
	if (jumps) {
		decode_field(d, value, "k");
		decode_field(d, value, "jt");
		decode_field(d, value, "jf");
	} else {
		write_field(d->out, "k");
		decode_operand(d, code, field_number(value, "k"));
	}
	write_end(d->out);
}

static void decode_seccomp_operand(struct decoder *d, u16 code, u32 operand)
{
	decode_as(d, BPF_CLASS(code) == BPF_RET ? TYPE_seccomp_verdict : TYPE_x32, operand);
}

/* Negative offsets reach the packet's outer headers, and facts about it. */
static bool write_packet_offset(struct decoder *d, u32 offset)
{
	if (offset >= (u32)SKF_AD_OFF)
		return write_phrase(
			d->out, "%s+%s",
			spell_constant(d, TYPE_socket_filter_area, (u32)SKF_AD_OFF).text,
			spell_constant(d, TYPE_socket_filter_extension, offset - SKF_AD_OFF).text);

	u32 area = offset >= (u32)SKF_NET_OFF ? SKF_NET_OFF : SKF_LL_OFF;

	return offset >= area &&
	       write_phrase(d->out, "%s+%u", spell_constant(d, TYPE_socket_filter_area, area).text,
			    offset - area);
}

static void decode_socket_operand(struct decoder *d, u16 code, u32 operand)
{
	if (BPF_CLASS(code) != BPF_LD || BPF_MODE(code) != BPF_ABS ||
	    !write_packet_offset(d, operand))
		write_number(d->out, operand, NUMBER_HEX);
}

void decode_seccomp_instruction(struct decoder *d, struct value value)
{
	write_classic(d, value, decode_seccomp_operand);
}

void decode_socket_filter_instruction(struct decoder *d, struct value value)
{
	write_classic(d, value, decode_socket_operand);
}
