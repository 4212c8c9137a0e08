# The kinds of fault, each with the setting, skill or tool that addresses it. A report ends with one of these.

# What the run itself records (store/outcomes.py).
recorded:
  wrong answer: To learn what went wrong, have a model read the steps with `gaia-agent diagnose DIR`.
  wrong form: &form >-
    The value was right. Keep the stage `verify` on, add STAGES_ON=critic, which checks the form too, or state
    the rule that was broken in your agent's `instructions`.
  no answer: See how they ended with `gaia-agent show DIR`. If the replies hold no code, try `gaia-agent doctor --live`.
  step limit: Raise --max-steps. If the steps go in circles, STAGES_ON=plan makes the agent change course.
  time limit: Raise QUESTION_TIMEOUT_SECONDS.
  budget limit: Raise QUESTION_TOKEN_BUDGET or QUESTION_COST_BUDGET, or the run's own budget.
  quota: Run the same command when the quota is back, or add a second provider's key to .env.
  missing file: Set HF_TOKEN and accept GAIA's terms, or supply the file with `run --attach ID=PATH`.
  tool error: &tool >-
    `gaia-agent doctor` checks search and the sandbox, and `gaia-agent read` tries one page or file.
    Sites that refuse plain requests often open once Chromium is installed.
  error: Read the error with `gaia-agent show DIR`, put it right, and use `run --retry-failed`.

# What `gaia-agent diagnose` lets a model choose from. `means` is all that the model is told of a kind.
diagnosed:
  missed a condition:
    means: it overlooked or misread a part of the question
    remedy: STAGES_ON=plan,critic has the conditions listed first, and checked at the end.
  guessed:
    means: it gave a fact that it had not read, or gave up while it could go on
    remedy: STAGES_ON=critic has a second agent look each answer up. THINK_MODE=on or a stronger --model also helps.
  source not found:
    means: its searches did not lead to the page that has the answer
    remedy: >-
      Give it a better search service, with TAVILY_API_KEY or SERPER_API_KEY. For papers, tell it in its
      `instructions` to load the skill `papers`.
  wrong source:
    means: it used another page, edition or date than the one that the question means
    remedy: Tell it in its `instructions` to load the skill `past-pages` whenever a question names a date.
  misread text:
    means: the right fact was in an output, and it took another
    remedy: STAGES_ON=critic has the source read a second time.
  misread table:
    means: it took the wrong rows, columns, units or totals from a table
    remedy: Tell it in its `instructions` to load the skill `table`, which checks a table before it is summed.
  misread media:
    means: it got a picture, a recording or a video wrong, or could not see it
    remedy: >-
      Use a --model that takes pictures. The skills `grid` and `video` are methods for boards, charts and films,
      and a larger WHISPER_MODEL hears better.
  wrong calculation:
    means: it had the right facts, and its code or its logic was wrong
    remedy: STAGES_ON=crosscheck has each number worked out a second way.
  tool error:
    means: a tool or a site failed, and it found no other way
    remedy: *tool
  wrong form:
    means: it had the right value, and wrote it in another unit, rounding, order or wording
    remedy: *form
  doubtful reference:
    means: the steps support its answer, and the accepted answer seems wrong or out of date
    remedy: Check each yourself. If the answer is right, say so with `gaia-agent rescore DIR --task ID --right`.
