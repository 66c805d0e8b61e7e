#include "event/vcpu.h"

#include "base/memory.h"
#include "event/pieces.h"

static const struct piece *vcpu_piece(const struct record *record, size_t fixed_size)
{
	struct pieces pieces = pieces_of(record, fixed_size);
	const struct piece *piece = pieces_first_of_kind(&pieces, PIECE_VCPU);

	return piece && piece->size >= sizeof(struct vcpu_state) ? piece : NULL;
}

const struct piece *vcpu_before(const struct call *call)
{
	return vcpu_piece(&call->entry->task.head, sizeof(*call->entry));
}

const struct piece *vcpu_after(const struct call *call)
{
	return call->exit ? vcpu_piece(&call->exit->head, sizeof(*call->exit)) : NULL;
}

const char *vcpu_exit_name(u32 reason)
{
	static const char *const names[] = {
		"KVM_EXIT_UNKNOWN",
		"KVM_EXIT_EXCEPTION",
		"KVM_EXIT_IO",
		"KVM_EXIT_HYPERCALL",
		"KVM_EXIT_DEBUG",
		"KVM_EXIT_HLT",
		"KVM_EXIT_MMIO",
		"KVM_EXIT_IRQ_WINDOW_OPEN",
		"KVM_EXIT_SHUTDOWN",
		"KVM_EXIT_FAIL_ENTRY",
		"KVM_EXIT_INTR",
		"KVM_EXIT_SET_TPR",
		"KVM_EXIT_TPR_ACCESS",
		"KVM_EXIT_S390_SIEIC",
		"KVM_EXIT_S390_RESET",
		"KVM_EXIT_DCR",
		"KVM_EXIT_NMI",
		"KVM_EXIT_INTERNAL_ERROR",
		"KVM_EXIT_OSI",
		"KVM_EXIT_PAPR_HCALL",
		"KVM_EXIT_S390_UCONTROL",
		"KVM_EXIT_WATCHDOG",
		"KVM_EXIT_S390_TSCH",
		"KVM_EXIT_EPR",
		"KVM_EXIT_SYSTEM_EVENT",
		"KVM_EXIT_S390_STSI",
		"KVM_EXIT_IOAPIC_EOI",
		"KVM_EXIT_HYPERV",
		"KVM_EXIT_ARM_NISV",
		"KVM_EXIT_X86_RDMSR",
		"KVM_EXIT_X86_WRMSR",
		"KVM_EXIT_DIRTY_RING_FULL",
		"KVM_EXIT_AP_RESET_HOLD",
		"KVM_EXIT_X86_BUS_LOCK",
		"KVM_EXIT_XEN",
		"KVM_EXIT_RISCV_SBI",
		"KVM_EXIT_RISCV_CSR",
		"KVM_EXIT_NOTIFY",
		"KVM_EXIT_LOONGARCH_IOCSR",
		"KVM_EXIT_MEMORY_FAULT",
		"KVM_EXIT_TDX",
		"KVM_EXIT_ARM_SEA",
		"KVM_EXIT_ARM_LDST64B",
		"KVM_EXIT_SNP_REQ_CERTS",
	};

	return reason < ARRAY_SIZE(names) ? names[reason] : NULL;
}
