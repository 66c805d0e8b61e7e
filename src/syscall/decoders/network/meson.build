decoder_sources += files(
  'address_parts.c',
  'addresses.c',
  'ax25_call.c',
  'control_messages.c',
  'options.c',
  'short_values.c',
  'sockets.c',
)
