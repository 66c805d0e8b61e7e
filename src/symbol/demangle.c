#include "symbol/demangle.h"

#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#undef ARRAY_SIZE

#include "base/memory.h"

char *demangle(const char *name, bool with_parameters)
{
	int options = DMGL_AUTO | DMGL_ANSI | DMGL_RET_DROP | (with_parameters ? DMGL_PARAMS : 0);
	bool mangled = !strncmp(name, "_Z", 2) || !strncmp(name, "_R", 2);

	return (mangled ? cplus_demangle(name, options) : NULL) ?: format_string("%s", name);
}
