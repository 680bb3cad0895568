# Two agents take turns, `turns` in all.
name: relay
models:
  scripted: {provider: openai, name: talk, base_url: "MODEL_URL", api_key_env: BENCH_CALLER}
model: scripted
variables: {turns: 20}
members:
  left: {instructions: Go on., window: 8}
  right: {instructions: Go on., window: 8}
manager:
  select: [{when: turn >= vars.turns, to: end}, round_robin]
  max_turns: null
  stall: false
