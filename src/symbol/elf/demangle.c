#include "symbol/elf/demangle.h"

#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
#undef ARRAY_SIZE

#include "base/memory.h"

bool name_is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

char *demangle(const char *name, bool with_parameters)
{
	int options = DMGL_AUTO | DMGL_ANSI | (with_parameters ? DMGL_PARAMS | DMGL_RET_DROP : 0);

	return (name_is_mangled(name) ? cplus_demangle(name, options) : NULL) ?: copy_string(name);
}

char *demangle_signature(const char *name)
{
	char *whole = name_is_mangled(name)
			      ? cplus_demangle(name, DMGL_AUTO | DMGL_ANSI | DMGL_PARAMS)
			      : NULL;

	if (!whole || strchr(whole, '('))
		return whole;
	free(whole);
	return NULL;
}
