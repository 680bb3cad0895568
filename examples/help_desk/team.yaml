# A help desk that routes by meaning, with no key, no chat model and no keywords. It needs the `learned` extra.
name: help_desk
description: Sends each message to the right desk by its meaning, with no chat model.
examples: ["My parcel has not arrived."]

members:
  billing:
    description: Payments, invoices, refunds, prices and subscriptions
    examples: [I was charged twice, Please cancel my plan, I need a receipt, My card was declined]
    function: desks.py:billing
  shipping:
    description: Deliveries, tracking, returns and damaged parcels
    examples: [Where is my order?, The box arrived crushed, Send it to another address, The courier never came]
    function: desks.py:shipping
  accounts:
    description: Signing in, passwords, privacy and account security
    examples: [I forgot my password, I am locked out, Someone else is using my profile, Delete my personal data]
    function: desks.py:accounts
  tech:
    description: Bugs, crashes, error messages and slow or broken features
    examples: [The app closes by itself, Pages take ages to load, The button does nothing, The screen goes blank]
    function: desks.py:tech

manager:
  select: learned   # with a model, [learned, auto] asks it when unsure and learns from its answers
  stop: {after: [billing, shipping, accounts, tech]}
