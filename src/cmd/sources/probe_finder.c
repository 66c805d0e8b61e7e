#include "cmd/sources/probe_finder.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"
#include "cmd/messages.h"
#include "cmd/sources/binary_probes.h"
#include "symbol/elf/library.h"
#include "symbol/elf/members.h"

static struct probe_finder *finder_of(struct uprobe_finder *finder)
{
	return container_of(finder, struct probe_finder, finder);
}

/* The name that the user gave may be a link, which a new release has turned to another file. */
static bool leads_to(const char *name, int fd)
{
	struct stat named, opened;

	return !stat(name, &named) && !fstat(fd, &opened) && named.st_dev == opened.st_dev &&
	       named.st_ino == opened.st_ino;
}

static bool is_same_path(const char *named, const char *resolved, const char *path, int fd)
{
	return !strcmp(resolved, path) || leads_to(named, fd);
}

static bool is_meant(const struct user_probe *probe, const char *path, int fd)
{
	const char *name = probe->spec->binary.text;

	if (probe->path)
		return is_same_path(name, probe->path, path, fd);
	return !name || library_is_called(path, name);
}

/* If the probe's path leads into this archive, the name that follows. */
static const char *member_meant(const struct user_probe *probe, const char *path, int fd)
{
	const char *name = probe->spec->binary.text;
	const char *member = probe->path ? strstr(name, MEMBER_SEPARATOR) : NULL;

	for (; member; member = strstr(member + 1, MEMBER_SEPARATOR)) {
		SCOPED_MEMORY char *named = format_string("%.*s", (int)(member - name), name);
		SCOPED_MEMORY char *resolved = format_string(
			"%.*s", (int)(strlen(probe->path) - strlen(member)), probe->path);

		if (is_same_path(named, resolved, path, fd))
			return member + strlen(MEMBER_SEPARATOR);
	}
	return NULL;
}

static bool is_loader(const struct probe_finder *finder, const char *path)
{
	return finder->watches_loaders && !fnmatch("ld[-.]*so*", basename(path), 0);
}

/* Once the probe is in one file, or the target runs, it is too late to refuse it. */
static void note_failure(struct probe_finder *finder, struct user_probe *probe, const char *path)
{
	probe->failed = true;
	if (!finder->running && !probe->found)
		return;
	print_message("%s gets no probe from '%s':", path, probe->spec->text);
	report_error(&probe->failure);
	if (finder->running)
		uprobes_note_miss(finder->uprobes, "%s gets no probe from '%s'", path,
				  probe->spec->text);
}

/* With a NULL member, the file itself. */
static struct binary *open_mapped(int fd, const char *path, const struct member *member, pid_t tid)
{
	SCOPED_MEMORY char *root = tid ? foreign_root_of(tid) : NULL;
	struct error ignored;

	return member ? binary_open_member(fd, path, member, root, &ignored)
		      : binary_open_descriptor(fcntl(fd, F_DUPFD_CLOEXEC, 0), path, root, &ignored);
}

static void offer_to(struct probe_finder *finder, struct user_probe *probe, struct binary *binary)
{
	if (binary && !probe_binary(finder, probe, binary, &probe->failure))
		note_failure(finder, probe, binary_path(binary));
}

static void offer_whole(struct probe_finder *finder, int fd, const char *path, pid_t tid)
{
	struct user_probe *end = finder->probes + finder->probe_count;
	bool wanted = is_loader(finder, path);

	for (struct user_probe *probe = finder->probes; probe < end; probe++)
		wanted |= is_meant(probe, path, fd);

	struct binary *binary = wanted ? open_mapped(fd, path, NULL, tid) : NULL;

	if (!binary)
		return;
	for (struct user_probe *probe = finder->probes; probe < end; probe++) {
		if (is_meant(probe, path, fd))
			offer_to(finder, probe, binary);
	}
	if (is_loader(finder, path))
		watch_loader(finder, binary);
	binary_close(binary);
}

/* An archive may have a library for each processor. */
static bool can_run_here(const struct binary *binary)
{
	return binary_has_known_arch(binary) &&
	       (binary_arch(binary) == &arch_arm64) == (arch_native() == &arch_arm64);
}

static void offer_member(struct probe_finder *finder, struct user_probe *probe, int fd,
			 const char *path, const struct member *member, pid_t tid)
{
	struct binary *binary = open_mapped(fd, path, member, tid);

	if (binary && can_run_here(binary))
		offer_to(finder, probe, binary);
	binary_close(binary);
}

/*
 * Searching is slow. A program does not bring along a library that it is linked with, and a file of
 * another format, such as a DLL, has no ELF header before the code that is mapped.
 */
static bool is_worth_searching(const struct probe_finder *finder, int fd, const struct image *image)
{
	struct binary *binary = open_mapped(fd, image->path, NULL, 0);
	bool is_worth = false;

	if (!binary)
		return follows_elf_header(fd, image->offset);
	for (size_t i = 0; !is_worth && i < finder->probe_count; i++) {
		const char *name = finder->probes[i].spec->binary.text;

		is_worth = !name ||
			   (!finder->probes[i].path && !library_is_called(image->path, name) &&
			    !library_needed(binary_elf(binary), name));
	}
	binary_close(binary);
	return is_worth;
}

/* Only the first mapping of a file is told of, so all of its members are probed then. */
static void offer_members(struct probe_finder *finder, int fd, const struct image *image)
{
	const char *path = image->path;
	struct members members = { 0 };
	bool listed = false;

	for (struct user_probe *probe = finder->probes;
	     probe < finder->probes + finder->probe_count; probe++) {
		const char *name = member_meant(probe, path, fd);
		struct member named;

		if (name && member_named(&named, fd, path, name, &probe->failure)) {
			offer_member(finder, probe, fd, path, &named, image->tid);
			free(named.name);
		} else if (name) {
			note_failure(finder, probe, path);
		}
		/* A shared mapping takes no probes, and a JIT compiler makes many of one file. */
		if (probe->path || !image->is_private)
			continue;
		if (!listed)
			members = members_in(fd, is_worth_searching(finder, fd, image));
		listed = true;
		for (size_t i = 0; i < members.count; i++) {
			if (is_meant(probe, members.items[i].name, -1))
				offer_member(finder, probe, fd, path, &members.items[i],
					     image->tid);
		}
	}
	members_free(&members);
}

static void offer(struct probe_finder *finder, int fd, const struct image *image)
{
	offer_whole(finder, fd, image->path, image->tid);
	offer_members(finder, fd, image);
}

void offer_file(struct probe_finder *finder, const char *path)
{
	SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		offer(finder, fd, &(struct image){ .path = (char *)path, .is_private = true });
}

static void file_found(struct uprobe_finder *base, const struct image *image, int fd)
{
	struct probe_finder *finder = finder_of(base);

	if (fd >= 0)
		return offer(finder, fd, image);
	for (struct user_probe *probe = finder->probes;
	     probe < finder->probes + finder->probe_count; probe++) {
		if (probe->spec->binary.text &&
		    (is_meant(probe, image->path, fd) || member_meant(probe, image->path, fd)))
			uprobes_note_miss(
				finder->uprobes,
				"process %d ran a %s that was gone before spoor could open it",
				image->pid, image->path);
	}
}

static struct binary *open_mapped_at(int fd, const struct image *image, u64 offset)
{
	struct binary *binary = open_mapped(fd, image->path, NULL, image->tid);
	struct member_search search = { 0 };
	struct member member;

	if (binary && elf_has_code_at_offset(binary_elf(binary), offset - 1))
		return binary;
	if (member_at(&member, &search, fd, offset - 1)) {
		binary_close(binary);
		binary = open_mapped(fd, image->path, &member, image->tid);
		free(member.name);
	}
	members_free(&search.directory);
	return binary;
}

static bool caller_seen(struct uprobe_finder *finder, const struct image *image, int fd, u64 offset,
			u32 site)
{
	struct binary *binary = open_mapped_at(fd, image, offset);
	bool probed = binary && probe_caller(finder_of(finder), binary, offset, site);

	binary_close(binary);
	return probed;
}

static bool explain_unresolved_probe(struct user_probe *probe, const char *where,
				     struct error *error)
{
	const struct spec *spec = probe->spec;

	if (probe->failed) {
		*error = probe->failure;
		return false;
	}
	if (!spec->binary.text)
		return explain_missing_usdt(probe, where, error);
	return SPEC_FAIL(error, spec, spec->binary, "give its path",
			 "no program or library is called '%s', in the usual folders or in %s",
			 spec->binary.text, where);
}

/* Whether what it lacks may well be in a file that is yet to be loaded. */
static bool probe_may_resolve_later(struct user_probe *probe)
{
	const char *binary = probe->spec->binary.text;

	if (probe->failed)
		return false;
	if (binary)
		return starts_with(binary, "lib") || strstr(binary, ".so");
	return !probe->provider_seen || !suggestions_hint(&probe->near_names);
}

static bool ready(struct uprobe_finder *base, struct error *error)
{
	struct probe_finder *finder = finder_of(base);
	struct user_probe *end = finder->probes + finder->probe_count;

	for (struct user_probe *probe = finder->probes; probe < end; probe++) {
		if (!probe->found && !probe_may_resolve_later(probe))
			return explain_unresolved_probe(probe, finder->searched, error);
	}
	for (struct user_probe *probe = finder->probes; probe < end; probe++) {
		if (!probe->found)
			print_message("waiting for the target to load a file with '%s'",
				      probe->spec->text);
	}
	finder->running = true;
	return true;
}

static bool check(struct uprobe_finder *base, struct error *error)
{
	struct probe_finder *finder = finder_of(base);

	for (struct user_probe *probe = finder->probes;
	     probe < finder->probes + finder->probe_count; probe++) {
		if (!probe->found)
			return probe->failed
				       ? FAIL(error, "'%s' was never armed", probe->spec->text)
				       : explain_unresolved_probe(probe, finder->searched, error);
	}
	return true;
}

static void warn(const char *text)
{
	print_message("%s", text);
}

static void free_finder(struct uprobe_finder *base)
{
	struct probe_finder *finder = finder_of(base);

	for (size_t i = 0; i < finder->probe_count; i++) {
		spec_free(finder->probes[i].spec);
		free(finder->probes[i].path);
	}
	free(finder->probes);
	name_table_free(&finder->done, NULL);
	free(finder);
}

struct probe_finder *probe_finder_new(struct point_engine *engine)
{
	struct probe_finder *finder = allocate(1, sizeof(*finder));

	finder->finder =
		(struct uprobe_finder){ file_found, ready, caller_seen, warn, check, free_finder };
	finder->engine = engine;
	finder->done.row_size = sizeof(struct named);
	return finder;
}
