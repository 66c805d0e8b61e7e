sources += files(
  '../call_counts.c',
  '../export/page.c',
  'summary.c',
  'table_json.c',
  'table_text.c',
)
