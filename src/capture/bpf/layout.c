#include "capture/bpf/layout.h"

#include <string.h>

/* Returns the bit offset of a member, also within inner structs, or -1. */
static s64 member_offset(const struct btf *types, u32 id, const char *name)
{
	const struct btf_type *type = btf__type_by_id(types, btf__resolve_type(types, id));

	for (int i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		s64 within = strcmp(btf__name_by_offset(types, member->name_off), name)
				     ? member_offset(types, member->type, name)
				     : 0;

		if (within >= 0)
			return btf_member_bit_offset(type, i) + within;
	}
	return -1;
}

/* The sections are among the last types. */
static const struct btf_type *cpu_section(const struct btf *types)
{
	for (u32 id = btf__type_cnt(types) - 1; id; id--) {
		const struct btf_type *type = btf__type_by_id(types, id);

		if (btf_is_datasec(type) &&
		    !strcmp(btf__name_by_offset(types, type->name_off), ".data..percpu"))
			return type;
	}
	return NULL;
}

s64 cpu_variable_offset(const struct btf *types, const char *variable, const char *member)
{
	const struct btf_type *section = cpu_section(types);
	s64 run_queue = -1, found = -1;

	for (int i = 0; section && i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *place = &btf_var_secinfos(section)[i];
		const struct btf_type *type = btf__type_by_id(types, place->type);
		const char *name = btf__name_by_offset(types, type->name_off);

		if (!strcmp(name, "runqueues"))
			run_queue = place->offset;
		if (strcmp(name, variable) != 0)
			continue;

		s64 bits = member ? member_offset(types, type->type, member) : 0;

		found = bits < 0 ? -1 : place->offset + bits / 8;
	}
	return run_queue < 0 || found < 0 ? 0 : found - run_queue;
}

void find_preempt_count(const struct btf *types, struct settings *settings)
{
	/* Kernels that count nested disabling of interrupts keep that where these bits were. */
	settings->interrupt_bits = cpu_variable_offset(types, "local_interrupt_disable_state", NULL)
					   ? 0x7f000000
					   : 0x00ff0000;
	settings->preempt_count_offset =
		cpu_variable_offset(types, "__preempt_count", NULL)
			?: cpu_variable_offset(types, "pcpu_hot", "preempt_count");
}

bool struct_has_member(const struct btf *types, const char *name, const char *member)
{
	int id = btf__find_by_name_kind(types, name, BTF_KIND_STRUCT);

	return id > 0 && member_offset(types, id, member) >= 0;
}

u32 enum_value(const struct btf *types, const char *name, const char *constant)
{
	int id = btf__find_by_name_kind(types, name, BTF_KIND_ENUM);
	const struct btf_type *type = id > 0 ? btf__type_by_id(types, id) : NULL;

	for (int i = 0; type && i < btf_vlen(type); i++) {
		if (!strcmp(btf__name_by_offset(types, btf_enum(type)[i].name_off), constant))
			return btf_enum(type)[i].val;
	}
	return 0;
}
