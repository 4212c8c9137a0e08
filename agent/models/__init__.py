"""All requests to models go through `router.Router`. Start reading at its method `ask`.

- What is asked and answered: `messages`.
- Which model is asked: `catalogue` turns providers.yaml and the settings into routes, one for each model and
  key (`route`), and `choice` picks one. `pacer`, `daily` and `ration` keep within its quotas, and
  `capacity` says how many questions those allow at once.
- When it is asked: `turns` waits for the pacer, and for the `gate` that `outages` closes.
- How it is asked: `preparation` fits the request to the model, in one of three formats for code (`actions`,
  `format_memory`). `exchange` sends that `payload` through one of the `protocols`, `embedded` or `own_model`.
  `gemini`, `groq` and `client` have what is not chat, and `transport` makes the HTTP requests.
- What comes back: `repair` finds the code in a reply, and `acceptance` decides whether it will do. `faults`,
  `account` and `rejection` read an error, `recovery` acts on it, and `pause` says why no model is left.
"""
