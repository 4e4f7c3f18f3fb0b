import shop
from pydantic_ai import Agent, ModelRetry

Agent.instrument_all()
agent = Agent("openai-chat:shop-model", name="shop", instructions=shop.SYSTEM, tools=[shop.track_order])


@agent.tool_plain
def ask_carrier(order_id: str) -> dict:
    try:
        return shop.ask_carrier(order_id)
    except TimeoutError as error:
        raise ModelRetry(str(error)) from None


history = None
for question in shop.QUESTIONS:
    result = agent.run_sync(question, message_history=history, conversation_id=shop.SESSION)
    history = result.all_messages()
