decoder_sources += files(
  'directory.c',
  'handles.c',
  'status.c',
  'times.c',
)
