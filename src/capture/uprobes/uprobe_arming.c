#include "capture/uprobes/uprobe_arming.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/files.h"
#include "base/scoped.h"

#define KERNEL_ENOTSUPP 524

bool probed_file_is_copied_up(const struct probed_file *file)
{
	if (!file->is_on_overlay)
		return false;

	SCOPED_FD int fd = open_path(O_RDONLY, "/proc/self/fd/%d", file->fd);
	struct file_id id = file->id;

	file_id_of(file->identifier, fd, &id);
	return id.node != file->id.node;
}

bool uprobes_refused(const struct uprobe_set *set, struct error *error)
{
	int code = errno;
	const char *advice = "";

	if (code == KERNEL_ENOTSUPP || code == EOPNOTSUPP || code == ENOEXEC)
		return FAIL(
			error,
			"the kernel cannot put a probe on one of these instructions in %s; choose a place nearby",
			set->file->path);
	if (code == EPERM || code == EACCES)
		advice = "; run spoor as root (sudo)";
	else if (code == EMFILE)
		advice = "; name fewer probes, or raise the limit (ulimit -n)";
	else if (code == ENFILE || code == ENOMEM || code == ENODEV)
		advice = "; name fewer probes";
	else if (code == EINVAL)
		advice = "; another tracer may have a probe there that counts no semaphore";
	return FAIL(error, "cannot arm the probes in %s: %s%s", set->file->path, strerror(code),
		    advice);
}
