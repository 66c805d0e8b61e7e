#include <bpf/btf.h>
#include <string.h>

#include "base/memory.h"
#include "symbol/types/data_type.h"

static const char *name_at(const struct btf *btf, uint32_t offset)
{
	const char *name = btf__name_by_offset(btf, offset);

	return name && *name ? name : NULL;
}

static void fill_members(struct data_type *type)
{
	const struct btf_type *raw = btf__type_by_id(type->btf, type->id);

	if (btf_is_fwd(raw)) {
		int id = btf__find_by_name_kind(type->btf, type->tag ? type->tag : "",
						btf_kflag(raw) ? BTF_KIND_UNION : BTF_KIND_STRUCT);

		type->incomplete = id <= 0;
		if (type->incomplete)
			return;
		raw = btf__type_by_id(type->btf, id);
		type->size = raw->size;
	}
	for (uint32_t i = 0; i < btf_vlen(raw); i++) {
		struct data_member member = {
			.name = name_at(type->btf, btf_members(raw)[i].name_off),
			.type = btf_type_of(type->inspection, type->btf, btf_members(raw)[i].type),
			.bit_offset = btf_member_bit_offset(raw, i),
			.bit_size = btf_member_bitfield_size(raw, i),
		};

		ARENA_APPEND(&type->inspection->arena, type->members, type->member_count, member);
	}
}

static void fill_enumerators(struct data_type *type)
{
	const struct btf_type *raw = btf__type_by_id(type->btf, type->id);

	for (uint32_t i = 0; i < btf_vlen(raw); i++) {
		struct enumerator item;

		if (btf_is_enum64(raw)) {
			item.name = name_at(type->btf, btf_enum64(raw)[i].name_off);
			item.value = btf_enum64_value(&btf_enum64(raw)[i]);
		} else {
			int32_t value = btf_enum(raw)[i].val;

			item.name = name_at(type->btf, btf_enum(raw)[i].name_off);
			item.value = type->is_signed ? (int64_t)value : (int64_t)(uint32_t)value;
		}
		if (item.name)
			ARENA_APPEND(&type->inspection->arena, type->enumerators,
				     type->enumerator_count, item);
	}
}

static struct data_type *tagged(struct inspection *inspection, const struct btf *btf, uint32_t id)
{
	const struct btf_type *raw = btf__type_by_id(btf, id);
	bool is_union = btf_is_union(raw) || (btf_is_fwd(raw) && btf_kflag(raw));
	bool is_enum = btf_is_any_enum(raw);
	enum data_kind kind = is_enum ? DATA_ENUM : is_union ? DATA_UNION : DATA_STRUCT;
	struct data_type *type = data_type_new(inspection, kind, btf_is_fwd(raw) ? 0 : raw->size);
	const char *keyword = is_enum ? "enum" : is_union ? "union" : "struct";

	type->tag = name_at(btf, raw->name_off);
	type->name =
		arena_format(&inspection->arena, "%s %s", keyword, type->tag ? type->tag : "{...}");
	type->is_signed = is_enum && btf_kflag(raw);
	type->fill = is_enum ? fill_enumerators : fill_members;
	type->btf = btf;
	type->id = id;
	return type;
}

static struct data_type *number(struct inspection *inspection, const struct btf_type *raw,
				const char *name)
{
	struct data_type *type = data_type_new(inspection, DATA_FLOAT, raw->size);

	type->name = name;
	if (btf_is_int(raw)) {
		type->kind = btf_int_encoding(raw) & BTF_INT_BOOL ? DATA_BOOL : DATA_INTEGER;
		type->is_signed = btf_int_encoding(raw) & BTF_INT_SIGNED;
		type->is_char = name && !strcmp(name, "char");
	}
	return type;
}

static struct data_type *read_type(struct inspection *inspection, const struct btf *btf,
				   uint32_t id, int depth)
{
	const struct btf_type *raw = btf__type_by_id(btf, id);
	struct data_type *type;

	if (!id || !raw || depth++ > NESTING_LIMIT)
		return data_type_new(inspection, id ? DATA_OPAQUE : DATA_VOID, 0);
	switch (btf_kind(raw)) {
	case BTF_KIND_INT:
	case BTF_KIND_FLOAT:
		return number(inspection, raw, name_at(btf, raw->name_off));
	case BTF_KIND_PTR:
		return data_type_pointer(inspection, read_type(inspection, btf, raw->type, depth));
	case BTF_KIND_ARRAY:
		type = read_type(inspection, btf, btf_array(raw)->type, depth);
		return data_type_array(inspection, type, btf_array(raw)->nelems);
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
	case BTF_KIND_FWD:
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		return tagged(inspection, btf, id);
	case BTF_KIND_FUNC_PROTO:
		type = data_type_new(inspection, DATA_FUNCTION, 0);
		type->target = read_type(inspection, btf, raw->type, depth);
		return type;
	case BTF_KIND_TYPEDEF:
		type = read_type(inspection, btf, raw->type, depth);
		data_type_alias(type, name_at(btf, raw->name_off));
		return type;
	case BTF_KIND_CONST:
	case BTF_KIND_VOLATILE:
	case BTF_KIND_RESTRICT:
	case BTF_KIND_TYPE_TAG:
		type = read_type(inspection, btf, raw->type, depth);
		type->is_const |= btf_is_const(raw);
		return type;
	default:
		return data_type_new(inspection, DATA_OPAQUE, 0);
	}
}

struct data_type *btf_type_of(struct inspection *inspection, const struct btf *btf, uint32_t id)
{
	return read_type(inspection, btf, id, 0);
}

struct data_type *btf_type_named(struct inspection *inspection, const struct btf *btf,
				 const char *name)
{
	static const int kinds[] = { BTF_KIND_STRUCT, BTF_KIND_UNION, BTF_KIND_TYPEDEF,
				     BTF_KIND_ENUM, BTF_KIND_INT };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		int id = btf__find_by_name_kind(btf, name, kinds[i]);

		if (id > 0)
			return btf_type_of(inspection, btf, id);
	}
	return NULL;
}
