source: double.jsonl
scorer: judge
grid:
  model: [fake, other]
