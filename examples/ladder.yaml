# gaia-agent sweep examples/ladder.yaml
#
# The same questions six times, with one more mechanism each time. Every run is compared with the first.
# Try it on a few questions with --limit 3. Other questions need a folder of their own, as for GAIA:
#   --without-course --level 1 --out .runs/ladder-gaia
# Stop it at any time: the same command resumes.
source: practice
level: 3 # short questions give most of these mechanisms nothing to do
out: .runs/ladder
depth: minimal
# model: one-model # name one if your key gives several, or the runs may be answered by different ones

runs:
  v0-baseline:
    stages_on: []
    stages_off: [compress, plan, critic, parallel, subagents]

  v1-compression: # every output but the newest is cut to the passages that bear on the question
    stages_on: [compress]
    stages_off: [plan, critic, parallel, subagents]
    whole_outputs: 1

  v2-planning: # a plan comes first, and is revised every four steps
    stages_on: [compress, plan]
    stages_off: [critic, parallel, subagents]
    whole_outputs: 1

  v3-critic: # a second agent checks the answer against the sources
    stages_on: [compress, plan, critic]
    stages_off: [parallel, subagents]
    whole_outputs: 1

  v4-parallel: # the model is told to look several things up in one step, and those calls run at once
    stages_on: [compress, plan, critic, parallel]
    stages_off: [subagents]
    whole_outputs: 1

  v5-subagents: # the code can hand work to a researcher and a file analyst
    stages_on: [compress, plan, critic, parallel, subagents]
    stages_off: []
    whole_outputs: 1
