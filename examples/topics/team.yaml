# Keywords send each question to one expert, with no model call spent on choosing. The first rule that holds wins.
name: topics
description: Keywords send each programming question to the right expert.
examples: ["Which index would help this SQL query on orders by date?"]
model: local
instructions: Answer the user's latest question in three sentences at most.

members:
  data: You know databases, schemas and SQL.
  security: You know how to keep software and its users safe.
  speed: You know how to measure a program and make it faster.
  generalist: You are an experienced programmer.

manager:
  select:
    - {after: [data, security, speed, generalist], to: user}   # one answer, then the next question
    - {contains: [database, sql, query, table], to: data}
    - {contains: [secur*, auth*, password, token], to: security}
    - {contains: [slow*, latency, profil*, cache], to: speed}
    - {to: generalist}
