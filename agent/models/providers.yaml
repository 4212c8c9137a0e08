# Providers, in the order in which they are tried unless the settings say otherwise: the roomiest first,
# then those whose keys are often set for other programs, and last Hugging Face, whose token may have no credit.
# The fields are described in route.py.
# Models are in order of preference, and are used only if the provider's /models lists them.
# Windows and prices (dollars per million tokens) are from litellm's model catalogue, December 2026.

openai:
  base_url: https://api.openai.com/v1
  protocol: responses
  key_forms: sk-(proj|svcacct|admin|None)-|sk-\w{20}T3BlbkFJ
  speech: [gpt-transcribe, whisper-1]
  models: &openai_models
    gpt-6.1-terra: &terra
      {window: 922000, vision: true, least_effort: none, price: [1.0, 5.0], cache_price: [0.05, 1.25]}
    gpt-6-luna: &gpt {<<: *terra, price: [0.1, 0.5], cache_price: [0.1, 1.25]}
    gpt-5.6-luna: {<<: *gpt, price: [0.2, 1.2]}
    gpt-5.4-mini: {<<: *gpt, window: 272000, price: [0.75, 4.5]}
  other_models: &openai_others
    gpt-6.2-sol: {<<: *terra, least_effort: low, price: [2.0, 10.0]}

cerebras:
  base_url: https://api.cerebras.ai/v1
  key_forms: csk-
  models:
    gpt-oss-120b: {window: 131072, least_effort: low, price: [0.35, 0.75]}
    qwen-3.8-27b: {window: 65536, vision: true, least_effort: none, price: [0.99, 1.49]}
    gemma-4-31b: {window: 131072, vision: true, price: [0.99, 1.49]}

google:
  base_url: https://generativelanguage.googleapis.com/v1beta/openai
  protocol: gemini
  key_forms: AIza|AQ\.
  takes_temperature: false
  hears_in_chat: true
  services: {video: gemini, page: flash-lite}  # the others have 20 free requests a day
  free_per_minute: {requests: 15}
  day_ends_in: America/Los_Angeles
  models:
    gemini-3.8-flash: &flash
      {<<: &gemini {window: 1048576, vision: true, least_effort: low, cache_price: [0.1, 1]},
       price: [0.75, 3.75], price_from: {2027-01-01: [1.5, 7.5]}, free_requests: 20}
    gemini-4-hydrogen: {<<: *gemini, price: [1.5, 7.5], cache_price: [0.05, 1], free_requests: 20}
    gemini-3.6-flash: *flash
    gemini-3.5-flash-lite: {<<: *gemini, price: [0.3, 2.5], free_requests: 500}
    gemini-3.1-flash-lite: {<<: *gemini, price: [0.25, 1.5], free_requests: 500}
    gemini-flash-latest: *flash
    gemini-flash-lite-latest: {<<: *gemini, price: [0.3, 2.5]}  # it may draw on either one's day

openrouter:
  base_url: https://openrouter.ai/api/v1
  key_forms: sk-or-
  key_check: https://openrouter.ai/api/v1/key
  thinking: reasoning
  unasked: ":free$"
  shared_quota: true
  free_per_minute: {requests: 20}
  day_ends_in: UTC
  cache_marks: claude
  models:
    google/gemma-4-31b-it:free: {window: 131072, vision: true, price: [0, 0]}

groq:
  base_url: https://api.groq.com/openai/v1
  key_forms: gsk_
  free_per_minute: {requests: 30, tokens: 8000}
  services: {search: gpt-oss-20b}  # a search can take a tenth of a model's free tokens for the day
  speech: [whisper-large-v3, whisper-large-v3-turbo]
  models:
    openai/gpt-oss-120b: {window: 131072, least_effort: low, price: [0.33, 0.71], cache_price: [0.5, 1]}
    qwen/qwen3.8-27b: {window: 131072, vision: true, most_images: 3, least_effort: none, price: [0.8, 4.0]}
    openai/gpt-oss-20b: {window: 131072, least_effort: low, price: [0.17, 0.36], cache_price: [0.5, 1]}

mistral:
  base_url: https://api.mistral.ai/v1
  url_suffix: /v1
  needs_key: true
  cache_key: true
  free_per_minute: {requests: 2}
  models:
    mistral-large-latest: &mistral
      {window: 1048576, vision: true, most_images: 8, least_effort: low, price: [0.7, 2.1], cache_price: [0.1, 1]}
    mistral-small-latest: {<<: *mistral, window: 262144, least_effort: none, only_effort: high, price: [0.15, 0.6]}
    # A free key has neither of those.
    ministral-14b-latest: {<<: *mistral, window: 262144, least_effort: null, price: [0.2, 0.2]}

deepseek:
  base_url: https://api.deepseek.com/v1
  key_forms: sk-[0-9a-f]{32}$
  needs_key: true
  thinking: thinking
  models:
    deepseek-flash: &deepseek {window: 1000000, vision: true, price: [0.3, 1.2], cache_price: [0.02, 1]}
    deepseek-v4-flash: *deepseek
    deepseek-v4-pro: {window: 1000000, price: [1.32, 3.96], cache_price: [0.033, 1]}

anthropic:
  base_url: https://api.anthropic.com/v1
  protocol: messages
  url_suffix: /v1
  headers: {anthropic-version: "2023-06-01", x-api-key: "{key}"}
  workspace_header: anthropic-workspace-id
  key_forms: sk-ant-
  needs_key: true
  takes_temperature: false
  unknown_model: {window: 200000, cache_price: [0.1, 1.25]}
  models:
    claude-sonnet-5-5: &claude
      {window: 1000000, vision: true, least_effort: low, price: [2.0, 10.0], cache_price: [0.05, 1.25]}
    claude-haiku-5-5: {<<: *claude, price: [0.1, 0.5], cache_price: [0.1, 1.25]}
  other_models:
    claude-opus-5-5: {<<: *claude, price: [4.0, 20.0]}

azure:
  # Its address is your resource's, and a model's name is your deployment's.
  url_suffix: /openai/v1
  headers: {api-key: "{key}"}
  needs_key: true
  models: *openai_models
  other_models: *openai_others

hf:
  base_url: https://router.huggingface.co/v1
  key_forms: hf_
  key_setting: HF_TOKEN
  key_check: https://huggingface.co/api/whoami-v2
  models:
    openai/gpt-oss-120b: {window: 131072, least_effort: low}
    google/gemma-4-31B-it: {window: 131072, vision: true}
    openai/gpt-oss-20b: {window: 131072, least_effort: low}

ollama:
  base_url: http://localhost:11434/v1
  local: true
  # A small model did no better with the tool than with the fence, and read more (docs/figures.md).
  action_formats: [text, tool, json]
  # Ollama drops what does not fit without a word, so assume its smallest default window.
  unknown_model: {window: 4096, least_effort: none}

llamacpp:
  base_url: http://localhost:8080/v1
  local: true
  # If a model's template cannot show tools or calls, llama.cpp drops them without a word.
  action_formats: [text, tool, json]
  thinking: chat_template

embedded:
  local: true
  action_formats: [text]
  thinking: chat_template
  unknown_model: {window: 8192, longest_reply: 2048}
  models:
    HuggingFaceTB/SmolLM3-3B: {window: 8192, longest_reply: 400}
  other_models:
    HuggingFaceTB/SmolLM2-1.7B-Instruct: {window: 8192, longest_reply: 400}
