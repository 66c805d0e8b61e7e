sources += files(
  'btf_types.c',
  'data_type.c',
  'dwarf_types.c',
  'members.c',
)
