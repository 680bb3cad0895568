# Answers once, and waits for the user.
name: helpdesk
models:
  scripted: {provider: openai, name: talk, base_url: "MODEL_URL", api_key_env: BENCH_CALLER}
model: scripted
members:
  helper: {instructions: Answer., window: 8}
manager:
  select: [{after: helper, to: user}, {after: user, to: helper}]
  stall: false
