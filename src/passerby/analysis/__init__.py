"""From tracks to answers: crossings, zones, speeds, corrections and the report."""
