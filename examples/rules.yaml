# Custom rules for conversations.jsonl. See docs/custom-rules.md.
rules:
  - name: no-promises
    description: The agent guarantees nothing.
    expression: '!answer.matches("(?i)\\b(guarantee|promise)")'
  - name: recovers-from-errors
    description: After a tool has failed, a later call succeeds.
    target: conversation
    when: calls.exists(c, c.status == "error")
    expression: calls[size(calls) - 1].status == "ok"
