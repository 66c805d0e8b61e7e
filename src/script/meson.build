script_sources = []
