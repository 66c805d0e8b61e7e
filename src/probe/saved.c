#include "probe/saved.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file_owner.h"
#include "base/memory.h"
#include "base/private_file.h"
#include "probe/syntax/spec_words.h"

#define VERSION 1
#define LINE_LIMIT (1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static const struct passwd *caller_of_sudo(void)
{
	uid_t uid;

	return sudo_caller(&uid, &(gid_t){ 0 }) ? getpwuid(uid) : NULL;
}

/* sudo sets $HOME to root's, but the probes are those of the user who ran it. */
static char *file_path(void)
{
	if (setting("SPOOR_PROBES"))
		return copy_string(setting("SPOOR_PROBES"));
	if (setting("XDG_CONFIG_HOME"))
		return format_string("%s/spoor/probes", setting("XDG_CONFIG_HOME"));

	const struct passwd *user = getpwuid(geteuid());
	const char *home = setting("HOME");

	if (!home || (user && !strcmp(home, user->pw_dir))) {
		user = caller_of_sudo() ?: getpwuid(geteuid());
		home = user ? user->pw_dir : "";
	}
	return format_string("%s/.config/spoor/probes", home);
}

/* In that user's folders, root acts as the user, who then owns what it makes. */
static void act_as_owner(const char *path)
{
	const struct passwd *user = caller_of_sudo();
	char *copy = copy_string(path), *folder = dirname(copy);
	struct stat status = { 0 };

	while (stat(folder, &status) && strlen(folder) > 1)
		folder = dirname(folder);
	if (user && status.st_uid == user->pw_uid) {
		setfsgid(user->pw_gid);
		setfsuid(user->pw_uid);
	}
	free(copy);
}

static void act_as_self(void)
{
	setfsuid(geteuid());
	setfsgid(getegid());
}

static bool lock_folder(struct saved_probes *saved, struct error *error)
{
	char *path = copy_string(saved->path);

	act_as_owner(path);
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	saved->lock = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	bool ok = saved->lock >= 0 ||
		  FAIL(error, "cannot make the folder of %s: %s; set SPOOR_PROBES to another file",
		       saved->path, strerror(errno));

	/* Some file systems have no locks. */
	flock(saved->lock, LOCK_EX);
	act_as_self();
	free(path);
	return ok;
}

static void line_free(struct saved_line *line)
{
	spec_free(line->spec);
	free(line->event);
	free(line->text);
}

static bool parse_line(struct saved_line *line, const char *text, struct error *error)
{
	*line = (struct saved_line){ word_verbatim(text, 0, strlen(text)).text ?: allocate(1, 1) };
	if (!*line->text || *line->text == '#')
		return true;

	const struct spec *spec = line->spec = spec_parse(line->text, error);

	if (!spec)
		return false;
	if (spec->kind == SPEC_USDT || !spec->group.text)
		return SPEC_FAIL(error, spec, spec->place,
				 "as in uprobe:/bin/app:probe_app:start=main",
				 "a saved probe needs GROUP:NAME= before its place");
	line->event = format_string("%s:%s", spec->group.text, spec->name.text);
	return true;
}

static bool check_version(const struct saved_probes *saved, const char *text, struct error *error)
{
	const char *digits = strpbrk(text, "0123456789");
	int end = 0;

	sscanf(text, " spoor probes %*[0-9] %n", &end);
	if (!end || text[end])
		return FAIL(error, "%s does not begin with 'spoor probes %d'; mend or remove it",
			    saved->path, VERSION);
	return strtol(digits, NULL, 10) == VERSION ||
	       FAIL(error, "%s has version %s, and this spoor reads version %d; use a newer spoor",
		    saved->path, digits, VERSION);
}

static bool take_line(struct saved_probes *saved, const char *text, size_t number,
		      struct error *error)
{
	struct saved_line line;
	struct error cause;
	bool ok = parse_line(&line, text, &cause);

	APPEND(saved->lines, saved->count, line);
	if (!ok) {
		error_set(error, "%s:%zu: ", saved->path, number);

		size_t size = strlen(error->message);

		snprintf(error->message + size, sizeof(error->message) - size, "%s", cause.message);
	}
	return ok;
}

/* A line ends in LF, CR LF or CR. Returns false at the end of the file. */
static bool read_line(FILE *file, struct buffer *line)
{
	int c;

	line->size = 0;
	while ((c = getc(file)) != EOF && c != '\n' && c != '\r' && line->size <= LINE_LIMIT)
		buffer_add_char(line, (char)c);
	if (c == '\r' && (c = getc(file)) != '\n')
		ungetc(c, file);
	return c != EOF || line->size;
}

static bool read_lines(struct saved_probes *saved, FILE *file, struct error *error)
{
	struct buffer line = { 0 };
	bool ok = true, has_version = false;

	for (size_t number = 1; ok && read_line(file, &line); number++) {
		const char *text = buffer_text(&line);
		const char *start = text + (strncmp(text, BYTE_ORDER_MARK, 3) ? 0 : 3);

		if (strlen(text) != line.size)
			ok = FAIL(error, "%s:%zu: a NUL byte is no text; save the file as UTF-8",
				  saved->path, number);
		else if (line.size > LINE_LIMIT)
			ok = FAIL(error, "%s:%zu: the line is longer than 1 MB; mend or remove it",
				  saved->path, number);
		else if (has_version || strchr("#", start[skip_spaces(start, 0)]))
			ok = take_line(saved, start, number, error);
		else
			ok = has_version = check_version(saved, start, error);
	}
	buffer_free(&line);
	return ok &&
	       (!ferror(file) || FAIL(error, "cannot read %s: %s", saved->path, strerror(errno)));
}

bool saved_probes_open(struct saved_probes *saved, bool to_change, struct error *error)
{
	*saved = (struct saved_probes){ file_path(), .lock = -1 };
	if (to_change && !lock_folder(saved, error))
		return false;

	FILE *file = fopen(saved->path, "re");

	if (!file)
		return errno == ENOENT ||
		       FAIL(error, "cannot read %s: %s", saved->path, strerror(errno));

	bool ok = read_lines(saved, file, error);

	fclose(file);
	return ok;
}

void saved_probes_close(struct saved_probes *saved)
{
	for (size_t i = 0; i < saved->count; i++)
		line_free(&saved->lines[i]);
	if (saved->lock >= 0)
		close(saved->lock);
	free(saved->lines);
	free(saved->path);
}

bool saved_probes_add(struct saved_probes *saved, const char *text, bool replace,
		      struct error *error)
{
	struct saved_line line = { 0 }, *old = saved->lines;
	bool ok = strpbrk(text, "\r\n") ? FAIL(error, "a name with a line break cannot be saved")
					: parse_line(&line, text, error);

	ok = ok && (line.event || FAIL(error, "a comment is no probe"));
	while (ok && old < saved->lines + saved->count && strcmp(old->event ?: "", line.event) != 0)
		old++;
	if (ok && old == saved->lines + saved->count) {
		APPEND(saved->lines, saved->count, line);
		return true;
	}
	if (ok && !replace && strcmp(old->text, text) != 0)
		ok = FAIL(
			error,
			"%s is already saved, for '%s' in %s; replace it with -f, or name the new one with NAME=",
			old->event, old->text + old->spec->place.column,
			old->spec->binary.text ?: "the kernel");
	line_free(ok ? old : &line);
	if (ok)
		*old = line;
	return ok;
}

void saved_probes_remove(struct saved_probes *saved, size_t index)
{
	line_free(&saved->lines[index]);
	memmove(&saved->lines[index], &saved->lines[index + 1],
		(--saved->count - index) * sizeof(*saved->lines));
}

static bool write_lines(const struct saved_probes *saved, int fd)
{
	FILE *file = fdopen(fd, "w");

	if (!file)
		return false;
	make_private(fd);
	fprintf(file, "spoor probes %d\n", VERSION);
	for (size_t i = 0; i < saved->count; i++)
		fprintf(file, "%s\n", saved->lines[i].text);

	bool ok = !fflush(file) && !ferror(file) && !fsync(fd);

	return !fclose(file) && ok;
}

/* The user's own link is followed, as it may lead to a folder of dotfiles. */
bool saved_probes_write(const struct saved_probes *saved, struct error *error)
{
	char *path = resolve_trusted_links(saved->path);
	char *draft = format_string("%s.XXXXXX", path);
	struct stat status;

	act_as_owner(saved->path);

	bool replaceable = stat(path, &status) || S_ISREG(status.st_mode);
	int fd = replaceable ? mkostemp(draft, O_CLOEXEC) : -1;
	bool ok = (fd >= 0 && write_lines(saved, fd) && !rename(draft, path)) ||
		  FAIL(error, "cannot write %s: %s; set SPOOR_PROBES to another file", path,
		       replaceable ? strerror(errno) : "it is not a regular file");

	if (!ok && fd >= 0)
		unlink(draft);
	act_as_self();
	free(draft);
	free(path);
	return ok;
}

bool saved_line_matches(const struct saved_line *line, const char *glob)
{
	return line->event &&
	       !fnmatch(glob, strchr(glob, ':') ? line->event : line->spec->name.text, 0);
}

bool saved_probes_fail_unmatched(const struct saved_probes *saved, const char *glob,
				 struct error *error)
{
	struct suggestions suggestions = { glob };

	for (const struct saved_line *line = saved->lines; line < saved->lines + saved->count;
	     line++) {
		if (line->event)
			suggestions_consider(&suggestions, strchr(glob, ':')
								   ? line->event
								   : line->spec->name.text);
	}
	return text_fail(
		error, glob, 0, strlen(glob),
		suggestions_hint(&suggestions)
			?: "'spoor probe --list' shows them, and 'spoor probe --help' how to save one",
		"no saved probe matches '%s' in %s", glob, saved->path);
}
