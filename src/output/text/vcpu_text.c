#include "output/text/vcpu_text.h"

void add_vcpu_exit(struct buffer *buffer, const struct call *call)
{
	const struct piece *piece = vcpu_after(call);

	if (piece)
		buffer_printf(buffer, " (%s)",
			      vcpu_exit_name(vcpu_state_of(piece)->exit_reason) ?: "KVM_EXIT_???");
}

static void add_bytes(struct buffer *buffer, const u8 *bytes, size_t size, bool has_more)
{
	buffer_add_char(buffer, '[');
	for (size_t i = 0; i < size; i++)
		buffer_printf(buffer, "%s%#x", i ? ", " : "", bytes[i]);
	buffer_add_text(buffer, !has_more ? "]" : size ? ", ...]" : "...]");
}

static void add_port_access(struct text_writer *text, const struct piece *piece)
{
	const struct vcpu_state *state = vcpu_state_of(piece);
	u8 direction = state->io.direction;
	size_t size = piece->size - sizeof(*state);
	const char *name = direction > 1 ? NULL : direction ? "KVM_EXIT_IO_OUT" : "KVM_EXIT_IO_IN";

	buffer_add_text(text->buffer, ", {io={direction=");
	text_writer_start(text, false);
	text->writer.ops->constant(&text->writer, &(struct constant){ direction, NUMBER_HEX, name,
								      "KVM_EXIT_IO_???" });
	buffer_printf(text->buffer,
		      ", size=%u, port=%#x, count=%u, data_offset=%#016llx, data=", state->io.size,
		      state->io.port, state->io.count, state->io.data_offset);
	add_bytes(text->buffer, (const u8 *)(state + 1), size,
		  size < (u64)state->io.size * state->io.count);
	buffer_add_text(text->buffer, "}}");
}

static void add_memory_access(struct buffer *buffer, const struct vcpu_state *state)
{
	buffer_printf(buffer, ", {mmio={phys_addr=%#016llx, data=", state->mmio.phys_addr);
	add_bytes(buffer, state->mmio.data, sizeof(state->mmio.data), false);
	buffer_printf(buffer, ", len=%u, is_write=%u}}", state->mmio.len, state->mmio.is_write);
}

static void add_state(struct text_writer *text, const struct piece *piece, char direction)
{
	if (!piece)
		return;

	const struct vcpu_state *state = vcpu_state_of(piece);
	struct buffer *buffer = text->buffer;

	buffer_printf(buffer, " VCPU:%llu%c {request_interrupt_window=%u, exit_reason=%u",
		      piece->key, direction, state->request_interrupt_window, state->exit_reason);
	if (vcpu_exit_name(state->exit_reason))
		buffer_printf(buffer, " /* %s */", vcpu_exit_name(state->exit_reason));
	buffer_printf(
		buffer,
		", ready_for_interrupt_injection=%u, if_flag=%u, flags=%#x, cr8=%#016llx, apic_base=%#016llx",
		state->ready_for_interrupt_injection, state->if_flag, state->flags, state->cr8,
		state->apic_base);
	if (state->exit_reason == VCPU_EXIT_IO)
		add_port_access(text, piece);
	else if (state->exit_reason == VCPU_EXIT_MMIO)
		add_memory_access(buffer, state);
	buffer_add_text(buffer, "}\n");
}

void add_vcpu_states(struct text_writer *text, const struct call *call)
{
	add_state(text, vcpu_before(call), '<');
	add_state(text, vcpu_after(call), '>');
}
