/* What -e kvm= captures at each end of a KVM_RUN: the start of the vCPU's struct kvm_run. */
#pragma once

#include "event/event.h"

#define VCPU_RUN_REQUEST 0xae80

enum vcpu_detail {
	VCPU_NOTHING,
	VCPU_EXIT_REASON,
	VCPU_STATE,
};

enum {
	VCPU_EXIT_IO = 2,
	VCPU_EXIT_MMIO = 6,
};

/* The bytes of a PIECE_VCPU. The data of an exit for port I/O follows. */
struct vcpu_state {
	u8 request_interrupt_window;
	u8 unused[7];
	u32 exit_reason;
	u8 ready_for_interrupt_injection;
	u8 if_flag;
	u16 flags;
	u64 cr8;
	u64 apic_base;
	union {
		struct {
			u8 direction;
			u8 size;
			u16 port;
			u32 count;
			u64 data_offset;
		} io;
		struct {
			u64 phys_addr;
			u8 data[8];
			u32 len;
			u8 is_write;
		} mmio;
	};
};

/* A quick test, which spares other calls the search for a piece. */
static inline bool may_run_vcpu(const struct call *call)
{
	return (u32)call->entry->args[1] == VCPU_RUN_REQUEST;
}

/* These return NULL unless the piece is there and whole. A call that fails leaves no new state. */
const struct piece *vcpu_before(const struct call *call);
const struct piece *vcpu_after(const struct call *call);

static inline const struct vcpu_state *vcpu_state_of(const struct piece *piece)
{
	return (const struct vcpu_state *)(piece + 1);
}

/* Such as "KVM_EXIT_IO", or NULL. */
const char *vcpu_exit_name(u32 reason);
