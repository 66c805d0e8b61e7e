decoder_sources += files(
  'address_parts.c',
  'addresses.c',
  'interface_name.c',
)
