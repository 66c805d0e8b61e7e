descriptions += files(
  'address_parts.calls',
  'addresses.calls',
  'addresses_rare.calls',
  'control_messages.calls',
  'messages.calls',
  'option_names.calls',
  'option_names_inet.calls',
  'option_values.calls',
  'options.calls',
  'protocols.calls',
  'short_values.calls',
  'sockets.calls',
)
