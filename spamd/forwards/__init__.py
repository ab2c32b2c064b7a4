"""From a report to the remembered messages that it is about.

1. `report` reads it once, into a value: `contents` takes it apart, and `quotes` finds what it quotes.
2. `candidates` picks a few of the reporter's messages by their sketches.
3. `resemblance` measures how well each fits a quotation.

`matching` takes steps 2 and 3 for each message in the report, from the outside in.
"""
