decoder_sources += files(
  'names.c',
  'numa.c',
  'packed.c',
  'sized_request.c',
  'statmount.c',
  'sysv_ipc.c',
)
