#include "output/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/inherited.h"
#include "base/memory.h"
#include "base/private_file.h"

static int start_reader(struct stream *stream, const char *command)
{
	char *argv[] = { "sh", "-c", (char *)command, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	inherited_withhold(&actions, command);
	/* The signals that a live run blocks are not the reader's concern. */
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

	int error_number =
		posix_spawn(&stream->reader, "/bin/sh", &actions, &attributes, argv, environ);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	if (!error_number)
		return ends[1];
	close(ends[1]);
	errno = error_number;
	return -1;
}

bool stream_open(struct stream *stream, const char *name, bool append, struct error *error)
{
	*stream = (struct stream){ .fd = STDERR_FILENO };
	if (stream_name_is_command(name)) {
		if ((stream->fd = start_reader(stream, name + 1)) < 0)
			return FAIL(error, "cannot start /bin/sh for '%s': %s; give -o a file",
				    name, strerror(errno));
	} else if (name && (stream->fd = private_file_open(name, append, error)) < 0) {
		return false;
	}
	stream->name = name ? copy_string(name) : NULL;
	return true;
}

static const char *pager(void)
{
	const char *chosen = getenv("SPOOR_PAGER") ?: getenv("PAGER");

	return chosen ?: access("/usr/bin/less", X_OK) ? "" : "less";
}

void stream_open_stdout(struct stream *stream, bool paged)
{
	*stream = (struct stream){ .fd = STDOUT_FILENO };
	inherited_keep(STDOUT_FILENO);
	if (!paged || !isatty(STDOUT_FILENO) || !*pager())
		return;
	/* Keeps colours, and leaves at once if one screen holds it all. */
	setenv("LESS", "FRX", false);

	int pipe = start_reader(stream, pager());

	if (pipe >= 0) {
		stream->fd = pipe;
		stream->name = format_string("|%s", pager());
		/* Ctrl-C is the pager's. */
		signal(SIGINT, SIG_IGN);
	}
}

void stream_leave_reserve(struct stream *stream, struct disk_reserve *reserve)
{
	if (!reserve->size)
		disk_reserve_init(reserve, stream->fd);
	stream->reserve = reserve;
}

bool stream_flush(struct stream *stream)
{
	struct buffer *buffer = &stream->buffer;

	if (buffer->size && stream->reserve &&
	    !disk_reserve_take(stream->reserve, stream->fd, buffer->size))
		stream->error_number = stream->error_number ?: ERROR_DISK_RESERVE;
	for (size_t done = 0; done < buffer->size && !stream->error_number;) {
		ssize_t written = write(stream->fd, buffer->bytes + done, buffer->size - done);

		/* The traced program shares stderr, and may have made it non-blocking. */
		if (written >= 0)
			done += written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ stream->fd, POLLOUT }, 1, -1);
		else if (errno != EINTR)
			stream->error_number = errno;
	}
	stream->flushed += buffer->size;
	buffer->size = 0;
	return !stream->error_number;
}

bool stream_close(struct stream *stream, struct error *error)
{
	stream_flush(stream);
	if (stream->name && close(stream->fd) && !stream->error_number)
		stream->error_number = errno;

	int status = 0;

	if (stream->reader)
		waitpid(stream->reader, &status, 0);

	int error_number = stream->error_number;
	bool ok = !error_number || (error_number == EPIPE && !status) ||
		  FAIL(error, "cannot write to '%s': %s, so the trace is incomplete%s",
		       stream->name
			       ?: stream->fd == STDOUT_FILENO ? "stdout"
							      : "stderr",
		       write_error_text(error_number),
		       error_number == ENOSPC || error_number == EDQUOT || error_number == EFBIG ||
				       error_number == ERROR_DISK_RESERVE
			       ? "; make room, or send it elsewhere with -o"
			       : "");

	buffer_free(&stream->buffer);
	free(stream->name);
	return ok;
}
