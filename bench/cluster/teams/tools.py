import os
import time

from moot import Context


def pay(context: Context) -> str:
    """Pays for the order. Each run leaves a line in the ledger, whatever becomes of its worker."""
    with open(os.environ["BENCH_LEDGER"], "a") as ledger:  # noqa: PTH123
        ledger.write(f"{context.chat.id} {len(context.chat.messages)} {os.environ['BENCH_CALLER']}\n")
    time.sleep(0.3)
    return "paid"
