/* Tells the user where hits may be missing, and where a program may have seen breakpoints. */
#include "base/memory.h"
#include "base/scoped.h"
#include "capture/uprobes/uprobes_state.h"

static const char *const obstructions[] = {
	[OBSTRUCTED_MOVED] =
		"runs a copy of that code, no longer mapped from the file; turn off what moves it, such as huge pages for text",
	[OBSTRUCTED_SHARED] = "has mapped it shared, where the kernel puts no breakpoint",
	[OBSTRUCTED_WRITABLE] = "has mapped it writable, where the kernel puts no breakpoint",
	[OBSTRUCTED_LEADER_EXITED] = "loaded it after its first thread had ended; trace with -f",
	[OBSTRUCTED_COPIED_UP] =
		"runs the file in a lower layer of an overlay, which has since copied it up; restart the process, or trace it from outside its container",
	[OBSTRUCTED_WAS_DATA] = "mapped it as data or writable before it made it executable",
};

void uprobes_note_miss(struct uprobes *uprobes, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!uprobes->miss_count)
		format_shortened(uprobes->first_miss.message, sizeof(uprobes->first_miss.message),
				 format, arguments);
	va_end(arguments);
	__atomic_add_fetch(&uprobes->miss_count, 1, __ATOMIC_RELEASE);
}

void report_miss(struct uprobes *uprobes, const char *text)
{
	uprobes->finder->warn(text);
	uprobes_note_miss(uprobes, "%s", text);
	uprobes->misses_reported++;
}

void report_obstruction(struct uprobes *uprobes, struct probed_file *file, pid_t pid,
			enum obstruction obstruction)
{
	SCOPED_MEMORY char *text =
		format_string("the probes in %s cannot fire in process %d, which %s", file->path,
			      pid, obstructions[obstruction]);

	if (!(file->reported >> obstruction & 1))
		report_miss(uprobes, text);
	else if (file->reported_for != pid)
		uprobes_note_miss(uprobes, "%s", text);
	file->reported |= 1U << obstruction;
	file->reported_for = pid;
}

static void report_exposure(struct uprobes *uprobes, pid_t pid, const char *reason)
{
	if (uprobes->has_exposed)
		return;
	error_set(&uprobes->first_exposure,
		  "process %d may have seen breakpoints in a copy of probed code: %s", pid, reason);
	__atomic_store_n(&uprobes->has_exposed, true, __ATOMIC_RELEASE);
	uprobes->finder->warn(uprobes->first_exposure.message);
}

void report_failure(struct uprobes *uprobes, pid_t pid, int code)
{
	SCOPED_MEMORY char *reason = format_string(
		"cannot write to /proc/%d/mem: %s; see proc_mem.force_override among the kernel's parameters",
		pid, strerror(code));

	report_exposure(uprobes, pid, reason);
}

void take_guard_reports(struct uprobes *uprobes)
{
	for (struct guard_report report; guard_next_report(&uprobes->guard, &report);) {
		if (report.event == GUARD_FAILED)
			report_failure(uprobes, report.pid, report.code);
		else if (report.event == GUARD_WAS_LATE)
			report_exposure(uprobes, report.pid,
					"spoor got no CPU in time to take them out");
		for (size_t i = 0; report.event == GUARD_TEXT_MOVED && i < uprobes->file_count;
		     i++) {
			if (uprobes->files[i]->number == report.file)
				report_obstruction(uprobes, uprobes->files[i], report.pid,
						   OBSTRUCTED_MOVED);
		}
	}
}

bool check_misses(struct uprobes *uprobes, struct error *error)
{
	const struct channel_state *channels = images_control(uprobes->images)->channels;
	u64 misses = __atomic_load_n(&uprobes->miss_count, __ATOMIC_ACQUIRE);
	u64 count = misses + channels[CHANNEL_WATCHER].lost + channels[CHANNEL_GUARD].lost;
	SCOPED_BUFFER struct buffer text = { 0 };

	uprobes->source.has_warned = count == uprobes->misses_reported;
	if (count)
		buffer_printf(&text, "probes may have missed hits: %s",
			      misses ? uprobes->first_miss.message
				     : "a thread went on before spoor had armed its probes");
	if (count > 1)
		buffer_printf(&text, " (and %llu more such time%s)", count - 1,
			      count == 2 ? "" : "s");
	if (__atomic_load_n(&uprobes->has_exposed, __ATOMIC_ACQUIRE))
		buffer_printf(&text, "%s%s", text.size ? "; and " : "",
			      uprobes->first_exposure.message);
	return !text.size || FAIL(error, "%s", buffer_text(&text));
}
