sources += files(
  'code_index.c',
  'code_scan.c',
  'exits.c',
  'ifunc.c',
  'instructions.c',
  'jump_tables.c',
  'machine_code.c',
  'slots.c',
)
