decoder_sources += files(
  'attributes.c',
  'generic_families.c',
  'messages.c',
  'numbers.c',
  'payload.c',
  'values.c',
)
