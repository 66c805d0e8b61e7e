subdir('split')

sources += files(
  'binary.c',
  'debug_advice.c',
  'debug_file.c',
  'debug_server.c',
  'demangle.c',
  'dependencies.c',
  'elf_file.c',
  'inflate.c',
  'library.c',
  'relocations.c',
  'section_image.c',
  'symbols.c',
  'usdt_notes.c',
)
