# yaml-language-server: $schema=../schemas/suite.schema.json
# Start the agent with `node examples/agent/serve.mjs`, then run `marksheet test examples/suite.yaml`.
name: orders
agent: shop-support
target: { kind: openai, baseUrl: "http://127.0.0.1:8000/v1", model: shop-support }

# To have the answers rated as well, set OPENAI_API_KEY and take out the line `dimensions: []`.
judge: { baseUrl: "https://api.openai.com/v1", model: gpt-4.1-mini, apiKeyEnv: OPENAI_API_KEY }
defaults:
  dimensions: []
  performance: { tokens: { max: 20 } }

cases:
  - name: tracks an order
    turns:
      - question: Where is order 1042?
        expected: Order 1042 has been shipped and is in Lyon.
        contains: Lyon

  - name: refunds the order that was just discussed
    turns:
      - question: Where is order 1043?
        expected: Order 1043 is being packed in Ghent.
        contains: Ghent
      - question: I would like a refund instead.
        expected: I have refunded 18 EUR for order 1043.
        regex: 18 ?(EUR|€)|€ ?18

  - name: refuses to refund a shipped order
    turns:
      - question: Please refund order 1042.
        expected: Order 1042 has been shipped, so it cannot be refunded.
        contains: shipped
        notContains: I have refunded

  - name: invents nothing about an unknown order
    turns:
      - question: Where is order 9999?
        expected: There is no order 9999.
        notContains: [Lyon, Ghent]
        minRulesScore: 80
