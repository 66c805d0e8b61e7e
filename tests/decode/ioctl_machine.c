/* Requests to KVM, the source of random numbers and udmabuf. */
#include <linux/kvm.h>
#include <linux/random.h>
#include <linux/udmabuf.h>

#include "ioctl.h"

static void requests(void)
{
	TRY_REQUESTS(0, KVM_CHECK_EXTENSION, KVM_CREATE_VM, KVM_CREATE_VCPU, KVM_RUN,
		     KVM_SET_USER_MEMORY_REGION, KVM_GET_REGS, KVM_SET_REGS, KVM_GET_SREGS,
		     KVM_SET_SREGS, KVM_GET_SUPPORTED_CPUID, KVM_SET_CPUID2);

	struct kvm_cpuid2 *cpuid = filled(sizeof(*cpuid) + sizeof(cpuid->entries[0]), 1, 1);

	cpuid->nent = 1;
	IOCTL(KVM_SET_CPUID2, cpuid);

	TRY_REQUESTS(12, RNDGETENTCNT, RNDADDTOENTCNT, RNDADDENTROPY, RNDRESEEDCRNG);
	IOCTL(RNDADDENTROPY, ((int[]){ 8, 3, 0x636261 }));

	IOCTL(UDMABUF_CREATE, filled(sizeof(struct udmabuf_create), 1, 1));
	IOCTL(UDMABUF_CREATE_LIST, ((int[]){ UDMABUF_FLAGS_CLOEXEC, 1, -1, 0, 2, 0, 3, 0 }));
}

int main(void)
{
	return fail_then_succeed(requests);
}
