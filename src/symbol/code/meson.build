sources += files(
  'exits.c',
  'ifunc.c',
  'instructions.c',
  'machine_code.c',
  'slots.c',
)
