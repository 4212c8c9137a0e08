# gaia-agent run --config examples/highest-score.yaml
# Needs OPENAI_API_KEY and HF_TOKEN. Try it with --limit 3 first, and see the cost in `gaia-agent report`.
source: gaia
out: .runs/gaia-highest-score
openai_model: gpt-6.2-sol
llm_provider: openai
provider_fallback_enabled: false # pause rather than finish on a weaker model
think_mode: on
reasoning_effort: high
max_steps: 40
depth: full
stages_on: [vote]
stages_off: [subagents] # no gain from them has been shown
vote_runs: 3
question_timeout_seconds: 3600
step_timeout_seconds: 180
