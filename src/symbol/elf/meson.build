subdir('split')

sources += files(
  'archive.c',
  'binary.c',
  'binary_paths.c',
  'debug_advice.c',
  'debug_file.c',
  'debug_package.c',
  'debug_server.c',
  'demangle.c',
  'dependencies.c',
  'elf_file.c',
  'inflate.c',
  'library.c',
  'members.c',
  'missing_sections.c',
  'relocations.c',
  'section_image.c',
  'symbols.c',
  'usdt_notes.c',
)
