sources += files(
  'btf_types.c',
  'containers.c',
  'data_type.c',
  'dwarf_types.c',
  'go_interfaces.c',
  'members.c',
)
