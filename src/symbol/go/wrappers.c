#include "symbol/go/wrappers.h"

#include "symbol/go/table.h"
#include "symbol/places/function_name.h"

/* A generic function's code is for shapes of types. A closure is no wrapper, whatever its name. */
static bool names_generic_wrapper(const char *name)
{
	return name_has_type_arguments(name) && !strstr(name, "go.shape.") &&
	       !strstr(strrchr(name, ']'), ".func") && !strstr(strrchr(name, ']'), "-range");
}

bool instance_is_go_wrapper(struct binary *binary, const struct instance *instance)
{
	struct go_function function;

	if (!go_function_at(binary, instance->address, &function))
		return false;
	if (instance->length > 1)
		return names_generic_wrapper(dwarf_diename(instance_entry(instance)) ?: "");
	return function.is_wrapper;
}

bool function_is_go_wrapper(struct binary *binary, const struct function *function)
{
	for (size_t i = 0; i < function->count; i++) {
		if (!instance_is_go_wrapper(binary, &function->instances[i]))
			return false;
	}
	return function->count;
}
