"""A tool-using agent that reports to Marksheet with plain OpenTelemetry. It reads MARKSHEET_URL and MARKSHEET_KEY."""

import json
import os
import re
import sys
import uuid

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

URL = os.environ.get("MARKSHEET_URL", "http://127.0.0.1:7318").rstrip("/")
KEY = os.environ.get("MARKSHEET_KEY") or sys.exit("Set MARKSHEET_KEY to an API key of the project.")
ORDERS = {"1042": "Lyon", "1043": "Ghent"}

provider = TracerProvider(resource=Resource.create({"service.name": "shop", "deployment.environment.name": "dev"}))
exporter = OTLPSpanExporter(endpoint=f"{URL}/v1/traces", headers={"Authorization": f"Bearer {KEY}"})
provider.add_span_processor(BatchSpanProcessor(exporter))
tracer = provider.get_tracer("shop")


def as_messages(role: str, text: str) -> str:
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


def track_order(order_id: str) -> str:
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "track_order",
        "gen_ai.tool.call.arguments": json.dumps({"order_id": order_id}),
    }
    # An exception that leaves the span marks the call as failed.
    with tracer.start_as_current_span("execute_tool track_order", attributes=attributes) as span:
        if order_id not in ORDERS:
            raise LookupError(f"There is no order {order_id}.")
        span.set_attribute("gen_ai.tool.call.result", json.dumps({"city": ORDERS[order_id]}))
        return ORDERS[order_id]


def stand_in(question: str) -> str:
    """Fixed rules in the place of a language model."""
    number = re.search(r"\d+", question)
    if not number:
        return "I am a stand-in for a language model. I can track an order, given its number."
    try:
        return f"Order {number[0]} is in {track_order(number[0])}."
    except LookupError as error:
        return f"I could not track it. {error}"


def answer(question: str, conversation_id: str) -> str:
    """One turn is one trace, and the conversation's id joins the turns."""
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": "shop-python",
        "gen_ai.conversation.id": conversation_id,
        "gen_ai.input.messages": as_messages("user", question),
    }
    with tracer.start_as_current_span("invoke_agent shop-python", attributes=attributes) as span:
        text = stand_in(question)
        span.set_attribute("gen_ai.output.messages", as_messages("assistant", text))
        return text


if __name__ == "__main__":
    conversation = f"example-{uuid.uuid4()}"
    print("A stand-in answers: a few fixed rules, not a language model.")
    for asked in sys.argv[1:] or ["Where is order 1042?", "And order 9999?"]:
        print(f"\nUser:  {asked}\nAgent: {answer(asked, conversation)}")
    provider.shutdown()
    print(f"\nConversation: {conversation}")
