"""Made-up chats for the window's benchmark."""

import re

from engine.store.chats import ChatStore
from engine.turn import Call, CallState, Step, Turn, TurnState

REPLY = """The shelf holds **240 reams** of A4, which is enough for about three months at the present rate of use. \
A3 is nearly out, so it should be ordered this week, before the supplier raises its prices again.

- Order fifty reams of A3 today
- Count the A4 again in March

```python
for size, reams in stock.items():
    print(size, reams)
```

"""
TOKENS = re.findall(r"\s*\S{1,6}|\s+", REPLY)


def finished_call() -> Call:
    return Call("count_reams", {"size": "A4"}, state=CallState.DONE, result=240)


def save_chat(store: ChatStore, chat_id: str, turns: int) -> None:
    parent_id = None
    for number in range(turns):
        steps = [Step(calls=[finished_call()]), Step(text=REPLY)]
        turn = Turn(f"Question {number} of {chat_id}", parent_id=parent_id, state=TurnState.DONE, steps=steps)
        store.save_turn(chat_id, turn)
        parent_id = turn.id
