#include "base/file_owner.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/parse.h"

static bool read_id(const char *name, uid_t *id)
{
	const char *text = getenv(name);
	uint64_t number;
	bool ok = text && parse_unsigned(text, UINT32_MAX - 1, &number);

	*id = ok ? number : (uid_t)-1;
	return ok;
}

bool sudo_caller(uid_t *uid, gid_t *gid)
{
	read_id("SUDO_GID", gid);
	return read_id("SUDO_UID", uid) && !geteuid();
}

bool is_trusted_owner(uid_t uid)
{
	uid_t caller;

	return !uid || uid == geteuid() || (sudo_caller(&caller, &(gid_t){ 0 }) && uid == caller);
}

/* Failures are passed over, as some file systems have no modes or owners. */
void make_private(int fd)
{
	struct stat status = { 0 };
	uid_t uid;
	gid_t gid;

	fstat(fd, &status);
	fchmod(fd, (status.st_mode & S_IXUSR) | S_IRUSR | S_IWUSR);
	if (sudo_caller(&uid, &gid))
		(void)!fchown(fd, uid, gid);
}

void make_new_files_private(void)
{
	/* With these, the thread can still open all that it could as root. */
	const uint32_t needed = CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_SYS_PTRACE);
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	uid_t uid;
	gid_t gid;

	umask(umask(0) | S_IRWXG | S_IRWXO);
	if (!sudo_caller(&uid, &gid) || syscall(SYS_capget, &header, sets) ||
	    (sets[0].effective & needed) != needed)
		return;
	setfsgid(gid);
	setfsuid(uid);
	/* That has dropped the capabilities for files. */
	syscall(SYS_capset, &header, sets);
}
