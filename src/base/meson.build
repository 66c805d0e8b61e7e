sources += files(
  'arena.c',
  'buffer.c',
  'crash_guard.c',
  'descriptors.c',
  'error.c',
  'id_map.c',
  'memory.c',
  'name_table.c',
  'nearest.c',
  'parse.c',
  'process_maps.c',
  'wide_float.c',
)
