# What the manuals of the releases list: each command's flags, the settings, and each name's arguments or fields.
commands:
  ask: --model --max-steps --depth --solver --file
  random: --model --max-steps --depth --solver --source
  run: --model --max-steps --depth --solver --source --out --config --concurrency --limit --split --level --index
    --id --only --retry-failed --attach --fresh --repo --annotated --revision --gaia-dir --agent --python --scheduler
    --columns --retry-doubtful --repeats --scorer --judge-model --my-agent
  sweep: --out
  rescore: --task --right --wrong --reason --scorer --judge-model
  show: --full
  report: --json --html
  compare: --json
  replay: ''
  export: --format --out --partial --correct-only
  download: --split --repo --annotated --revision
  submit: --username --agent-code --yes
  read: ''
  doctor: ''
  deploy: --space --private --zerogpu --yes
  ui: --host --port --no-browser
  serve: --model --max-steps --depth --solver --host --port --card-url
variables: LLM_PROVIDER LLM_MODEL PROVIDER_FALLBACK_ORDER PROVIDER_FALLBACK_ENABLED DETECT_LOCAL_SERVERS MODEL_TIMEOUT_SECONDS
  CONTEXT_TOKENS SOLVER AGENT_MAX_STEPS QUESTION_TIMEOUT_SECONDS CONCURRENCY PIPELINE_DEPTH STAGES_ON STAGES_OFF
  VOTE_RUNS THINK_MODE REASONING_EFFORT SELF_EVOLVE RETRIEVER_ENABLED QUESTION_TOKEN_BUDGET QUESTION_COST_BUDGET
  RUN_TOKEN_BUDGET RUN_COST_BUDGET STEP_TIMEOUT_SECONDS SANDBOX_MEMORY_MB SANDBOX_DISK_MB TOOL_TIMEOUT_SECONDS SEARCH_BACKENDS
  SEARXNG_URL TAVILY_API_KEY SERPER_API_KEY BRAVE_API_KEY WEB_CONTACT YOUTUBE_PROXY ALLOWED_PRIVATE_HOSTS BROWSER_ENABLED
  BROWSER_PATH WHISPER_MODEL GAIA_REPO GAIA_CONFIG GAIA_REVISION GAIA_DIR EXTERNAL_AGENT EXTERNAL_PYTHON DASK_SCHEDULER
  WORKER_KEYS OTEL_EXPORTER_OTLP_ENDPOINT OTEL_EXPORTER_OTLP_HEADERS OTEL_CAPTURE_CONTENT A2A_TOKEN A2A_PARTICIPANT_TOKEN
  A2A_MAX_REQUEST_MB A2A_MAX_TASKS SCORING_API_URL HF_TOKEN HF_ENDPOINT HF_USERNAME SPACE_ID ALLOWED_USERS RUNS_DIR
  OPENAI_API_KEY OPENAI_BASE_URL OPENAI_MODEL OPENAI_REQUEST_INTERVAL OPENAI_MAX_RETRIES OPENAI_CONTEXT_LENGTH OPENAI_VISION
  OPENAI_PRICE GROQ_API_KEY GROQ_BASE_URL GROQ_MODEL GROQ_REQUEST_INTERVAL GROQ_MAX_RETRIES GROQ_CONTEXT_LENGTH
  GROQ_VISION GROQ_PRICE CEREBRAS_API_KEY CEREBRAS_BASE_URL CEREBRAS_MODEL CEREBRAS_REQUEST_INTERVAL CEREBRAS_MAX_RETRIES
  CEREBRAS_CONTEXT_LENGTH CEREBRAS_VISION CEREBRAS_PRICE GOOGLE_API_KEY GOOGLE_BASE_URL GOOGLE_MODEL GOOGLE_REQUEST_INTERVAL
  GOOGLE_MAX_RETRIES GOOGLE_CONTEXT_LENGTH GOOGLE_VISION GOOGLE_PRICE OPENROUTER_API_KEY OPENROUTER_BASE_URL OPENROUTER_MODEL
  OPENROUTER_REQUEST_INTERVAL OPENROUTER_MAX_RETRIES OPENROUTER_CONTEXT_LENGTH OPENROUTER_VISION OPENROUTER_PRICE
  HF_API_KEY HF_BASE_URL HF_MODEL HF_REQUEST_INTERVAL HF_MAX_RETRIES HF_CONTEXT_LENGTH HF_VISION HF_PRICE OLLAMA_API_KEY
  OLLAMA_BASE_URL OLLAMA_MODEL OLLAMA_REQUEST_INTERVAL OLLAMA_MAX_RETRIES OLLAMA_CONTEXT_LENGTH OLLAMA_VISION OLLAMA_PRICE
  LLAMACPP_API_KEY LLAMACPP_BASE_URL LLAMACPP_MODEL LLAMACPP_REQUEST_INTERVAL LLAMACPP_MAX_RETRIES LLAMACPP_CONTEXT_LENGTH
  LLAMACPP_VISION LLAMACPP_PRICE EMBEDDED_API_KEY EMBEDDED_BASE_URL EMBEDDED_MODEL EMBEDDED_REQUEST_INTERVAL EMBEDDED_MAX_RETRIES
  EMBEDDED_CONTEXT_LENGTH EMBEDDED_VISION EMBEDDED_PRICE
names:
  agent.GaiaAgent: settings
  agent.GaiaAgent.__call__: self question file_path task_id
  agent.GaiaAgent.settings: ''
  agent.GaiaAgent.run: self question file_path task_id
  agent.RouterModel: settings
  cli.main: argv
  gaia_client.CourseClient: settings
  gaia_client.CourseClient.check_dataset_access: self file_name
  gaia_client.CourseClient.download: self task_id file_name destination
  gaia_client.CourseClient.questions: self
  gaia_client.CourseClient.random_question: self
  gaia_client.CourseClient.submit: self username agent_code answers
  gaia_client.CourseQuestion: file_name level question task_id
  gaia_client.CourseUnreachable: ''
  gaia_client.Score: correct_count message score total_attempted
  harness.Row: attachment_error attempt composite confidence cost error failed_tools input_tokens latency_seconds
    level models output_tokens prediction question raw_answer reference_answer rule split steps stop_reason task_id
    tool_calls tools trace_run_dir
  harness.Row.correct: ''
  harness.Row.correct_by: self rule
  harness.Row.failed: ''
  harness.Task: file_names level question raw reference_answer split task_id
  harness.load_tasks: source settings filters
  harness.run: source out settings executor filters
  scoring.course_match: answer truth
  scoring.gaia_match: answer truth
  scoring.normalize_answer: answer question
  settings.ProviderId: ''
  settings.ProviderSettings: api_key base_url context_length max_retries model price request_interval vision
  settings.SearchBackend: ''
  settings.Settings: ''
  settings.Settings.but: self
  settings.Settings.load: ''
  settings.Settings.misspelt: ''
  settings.Settings.provider: self
  settings.Settings.public: self
  settings.Settings.redact: self
  settings.Settings.variables: ''
  settings.Stage: ''
  settings.UserError: ''
  tools.ToolContext: ''
  tools.ToolContext.path: self name
  tools.ToolContext.save: self name
  tools.ToolError: ''
  tools.builtin.archived: context source date
  tools.builtin.browser: context action target text
  tools.builtin.calculate: expression
  tools.builtin.cells: context source sheet
  tools.builtin.download: context url
  tools.builtin.look: context source question page box seconds listen_from
  tools.builtin.read: context source find page part
  tools.builtin.tables: context source
  tools.builtin.web_search: context query where
  tools.default_tools: settings
  tools.tool: ''
