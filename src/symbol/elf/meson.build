sources += files(
  'binary.c',
  'debug_advice.c',
  'debug_file.c',
  'debug_server.c',
  'demangle.c',
  'dependencies.c',
  'inflate.c',
  'library.c',
  'relocations.c',
  'symbols.c',
  'usdt_notes.c',
)
