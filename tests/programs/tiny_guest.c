/* Runs a virtual CPU through port I/O, unmapped memory and a halt. Exits with 1 without KVM. */
#include <fcntl.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "support.h"

#define START 0x1000

int main(void)
{
	/* mov $0x3f8, %dx; mov $0x41, %al; out %al, %dx; mov %al, 0x2000; hlt */
	static const char code[] = "\xba\xf8\x03\xb0\x41\xee\xa2\x00\x20\xf4";
	int kvm = open("/dev/kvm", O_RDWR), machine = ioctl(kvm, KVM_CREATE_VM, 0);
	int flags = PROT_READ | PROT_WRITE;
	char *memory = mmap(NULL, 4096, flags, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region region = { 0, 0, START, 4096, (unsigned long)memory };
	struct kvm_sregs segments;

	if (machine < 0)
		return 1;
	memcpy(memory, code, sizeof(code));
	REQUIRE(ioctl(machine, KVM_SET_USER_MEMORY_REGION, &region) == 0);

	int cpu = ioctl(machine, KVM_CREATE_VCPU, 2);

	REQUIRE(mmap(NULL, ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0), flags, MAP_SHARED, cpu, 0) !=
		MAP_FAILED);
	REQUIRE(ioctl(cpu, KVM_GET_SREGS, &segments) == 0);
	segments.cs.base = segments.cs.selector = 0;
	REQUIRE(ioctl(cpu, KVM_SET_SREGS, &segments) == 0);
	REQUIRE(ioctl(cpu, KVM_SET_REGS, &(struct kvm_regs){ .rip = START, .rflags = 2 }) == 0);
	for (int i = 0; i < 3; i++)
		REQUIRE(ioctl(cpu, KVM_RUN, 0) == 0);
	return 0;
}
