#include "cmd/run/call_forms.h"

#include <fnmatch.h>
#include <stdio.h>

#include "event/trace_info.h"
#include "output/perf/synthetic_points.h"
#include "syscall/description.h"

static u32 forms_at(const char *glob, const char *end, const char *name)
{
	char raw[32], named[96];

	snprintf(raw, sizeof(raw), "raw_syscalls:sys_%s", end);
	snprintf(named, sizeof(named), "syscalls:sys_%s_%s", end, name ?: "");
	return (fnmatch(glob, raw, 0) ? 0 : CALL_AS_RAW) |
	       (!name || fnmatch(glob, named, 0) ? 0 : CALL_AS_NAMED);
}

bool choose_calls_by_form(struct call_choice *choice, const char *glob)
{
	bool found = false;

	for (u32 abi = 0; abi < ABI_COUNT; abi++) {
		for (u32 slot = 0; slot < SYSCALL_SLOTS; slot++) {
			const char *call = abi_descriptions[abi].calls[slot].name;
			const char *name =
				call && !abi_is_32_bit(abi) ? kernel_call_name(call) : NULL;
			u32 forms = forms_at(glob, "enter", name) | forms_at(glob, "exit", name)
									    << EXIT_FORMS_SHIFT;

			/* One that is chosen by spoor's own name keeps all forms. */
			if (!choice->calls.has[abi][slot] || choice->forms[abi][slot])
				choice->forms[abi][slot] |= forms;
			choice->calls.has[abi][slot] |= !!forms;
			found |= !!forms;
		}
	}
	return found;
}
