# Each round is a plan, a payment through a tool, and a check. Between its two rounds the chat waits for the user.
name: orders
models:
  scripted: &scripted {provider: openai, name: talk, base_url: "MODEL_URL", api_key_env: BENCH_CALLER}
  paying: {<<: *scripted, name: pay}
model: scripted
members:
  planner: {instructions: Plan.}
  clerk: {instructions: Pay., model: paying, tools: ["tools.py:pay"]}
  checker: {instructions: Check.}
manager:
  first: planner
  select:
    - {after: checker, when: turn < 6, to: user}
    - {after: checker, to: end}
    - {after: user, to: planner}
    - round_robin
  stall: false
