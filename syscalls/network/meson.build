descriptions += files(
  'address_parts.calls',
  'addresses.calls',
  'protocols.calls',
)
