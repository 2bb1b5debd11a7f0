- id: llm-data-check
  name: check training data
  description: Runs vitest-llm-data check on the data files of a commit.
  entry: vitest-llm-data check
  language: node
  files: \.(jsonl|ndjson|parquet|arrow)(\.gz|\.zst)?$
  # Repeats between files are found only by one process that gets them all.
  require_serial: true
