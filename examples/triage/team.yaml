# A receptionist acknowledges each question. The user's own words then decide which specialist answers.
name: triage
description: A receptionist greets each health question, and rules pick the specialist.
examples: ["Why does my heart race at night?"]
model: local
instructions: You give general health information, never a diagnosis. Keep it short.

members:
  reception: Thank the user in one sentence and say that a colleague will answer. Give no advice.
  cardiologist: Answer the user's question about the heart, and say when to see a doctor.
  neurologist: Answer the user's question about the brain or nerves, and say when to see a doctor.
  gp: Answer the user's everyday health question, and say when to see a doctor.

manager:
  select:
    - {after: user, to: reception}
    # `said_by` looks at the question rather than at the receptionist's reply.
    - {said_by: user, contains: [heart, pulse, chest, blood pressure, palpitation], to: cardiologist}
    - {said_by: user, contains: [headache, migraine, seizure, numb*, dizz*], to: neurologist}
    - {to: gp}
  stop: {after: [cardiologist, neurologist, gp]}
