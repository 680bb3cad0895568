"""How much of the selector's prompt a real llama.cpp server takes from its cache. Needs the `local` extra."""

import json
import random

from moot import Function, Manager, Model, Team, select

TURNS = 24
WORDS = "the plan needs one more step before we test ship review budget design risk and then a short note on it".split()
draw = random.Random(0)


def speak(chat):
    return " ".join(draw.choices(WORDS, k=120))[:400]


def main():
    model = Model(
        "local:HuggingFaceTB/SmolLM2-135M-Instruct", options={"max_tokens": 24, "temperature": 0, "threads": 1}
    )
    # A retry would repeat a whole prompt, and so flatter the share.
    manager = Manager(select=select.auto(may=[]), model=model, retries=0, max_turns=TURNS, stall=False)
    team = Team([Function(f"agent_{i}", speak, description=f"Specialist {i}.") for i in range(4)], manager)
    usage = team.run_sync("Discuss the plan.").usage.manager
    assert usage.calls == TURNS
    share = usage.cached_tokens / usage.input_tokens
    print(json.dumps({"input_tokens": usage.input_tokens, "cached_tokens": usage.cached_tokens, "cached": share}))


if __name__ == "__main__":
    main()
