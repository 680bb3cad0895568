# Three members weigh up a yes-or-no question, on a small model that runs on this machine.
# Such a model does best with one small job at a time and a hint at how to begin.
name: debate
description: An optimist and a skeptic argue a yes-or-no question, and a judge decides.
examples: ["Should our town close its main street to cars?"]
model: small
models:
  small:
    provider: local
    options:
      temperature: 0.2
      max_tokens: 120
      seed: 1
      # It tends to copy the [name] labels that it reads, and the quotation marks below.
      logit_bias: [["[", false], ['"', false]]

members:
  optimist:
    description: Makes the case for
    instructions: >-
      You argue in favour. In one sentence, give the best reason to say yes.
      Begin with "Yes, because".
  skeptic:
    description: Makes the case against
    instructions: >-
      You argue against. In one sentence, grant the optimist's point and then give the biggest cost or risk.
      Begin with "That may be true, but".
  judge:
    description: Settles the question
    instructions: >-
      You settle the argument. In two sentences, propose a practical compromise that keeps the optimist's benefit and
      limits the skeptic's risk. Begin with "A fair compromise is".

manager:
  first: optimist
  select:
    - {after: optimist, to: skeptic}
    - {after: skeptic, to: judge}
    - {after: user, to: optimist}   # when you resume the chat with another question
  stop: {after: judge}
  answer: judge
