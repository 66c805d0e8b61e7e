#include "capture/bpf/obstacles.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/bpf/btf_reader.h"
#include "capture/bpf/features.h"
#include "capture/process/proc.h"

#define INITIAL_USER_NAMESPACE 0xEFFFFFFDU
#define PARANOID_OF_EVERYTHING 3 /* Debian's and Ubuntu's addition */

static bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static bool in_other_user_namespace(void)
{
	struct stat status;

	return !stat("/proc/self/ns/user", &status) && status.st_ino != INITIAL_USER_NAMESPACE;
}

static struct obstacle lack_of_permission(void)
{
	bool is_capable = has_capability(CAP_SYS_ADMIN) ||
			  (has_capability(CAP_BPF) && has_capability(CAP_PERFMON));

	if (!is_capable && geteuid())
		return (struct obstacle){ "BPF is not permitted", "sudo gives the fast back end" };
	if (in_other_user_namespace())
		return (struct obstacle){ "BPF is not permitted in a user namespace",
					  "run spoor outside the container" };
	if (!is_capable)
		return (struct obstacle){
			"BPF is not permitted without CAP_BPF and CAP_PERFMON",
			"the container or the service must grant them, as sudo cannot"
		};
	if (prctl(PR_GET_SECCOMP) > 0)
		return (struct obstacle){ "BPF is not permitted by the seccomp policy",
					  "allow bpf() there, or run spoor outside it" };
	return (struct obstacle){ "BPF is not permitted by a security module",
				  "its audit log names the rule" };
}

struct obstacle bpf_load_obstacle(int code)
{
	if (code == ENOMEM || code == EMFILE || code == EAGAIN)
		return (struct obstacle){ 0 };
	if (code == ENOSYS && prctl(PR_GET_SECCOMP) <= 0)
		return (struct obstacle){ "this kernel has no BPF",
					  "boot one built with CONFIG_BPF_SYSCALL=y" };
	if (!can_load_hook() && (errno == EPERM || errno == EACCES || errno == ENOSYS))
		return lack_of_permission();
	if (!kernel_is_at_least(6, 1))
		return (struct obstacle){ "this kernel is too old for spoor's BPF programs",
					  "they need Linux 6.1 or newer" };
	if (!can_load_hook())
		return (struct obstacle){ "this kernel has no BPF tracing",
					  "boot one built with CONFIG_BPF_EVENTS=y" };
	if (!can_read_kernel())
		return (struct obstacle){
			"the kernel's lockdown keeps BPF from reading its memory",
			"boot with lockdown=integrity in place of confidentiality"
		};
	return (struct obstacle){ "this kernel rejects spoor's BPF programs",
				  "SPOOR_DEBUG=1 shows why" };
}

struct obstacle bpf_obstacle(void)
{
	return can_read_kernel() ? (struct obstacle){ 0 } : bpf_load_obstacle(errno);
}

struct obstacle btf_obstacle(void)
{
	if (btf_is_offered())
		return (struct obstacle){ 0 };
	return (struct obstacle){
		"the kernel has no BTF type information at " BTF_PATH,
		"mount /sys, or boot a kernel built with CONFIG_DEBUG_INFO_BTF=y"
	};
}

bool bpf_refused(struct error *error, const char *action)
{
	int code = errno;
	struct obstacle obstacle = bpf_load_obstacle(code);
	char reason[128];

	libbpf_strerror(code, reason, sizeof(reason));
	if (obstacle.cause)
		error_set(error, "cannot %s (%s), as %s; %s", action, reason, obstacle.cause,
			  obstacle.remedy);
	else
		error_set(error, "cannot %s: %s; raise the limit%s", action, reason,
			  code == ENOMEM ? ", or try a smaller --ring-size" : " (ulimit)");
	errno = code;
	return false;
}

const char *perf_permission_remedy(void)
{
	s64 level = number_in_file("/proc/sys/kernel/perf_event_paranoid");

	if (has_capability(CAP_SYS_ADMIN))
		return "a seccomp policy or a security module forbids perf_event_open()";
	if (level >= PARANOID_OF_EVERYTHING && has_capability(CAP_PERFMON))
		return "sysctl kernel.perf_event_paranoid is above 2, which overrides CAP_PERFMON; set it to 2, or run spoor as root (sudo)";
	return "run spoor as root (sudo)";
}
