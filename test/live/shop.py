"""What the live runs share: the exporters, the tools and the two questions."""

import json
import re
import traceback

from opentelemetry import _logs, trace
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

SESSION = "chat-1042"
USER = "u-7"
SYSTEM = "You are a shop's support agent."
QUESTIONS = ["Where is order 1042, and when will it come?", "Thanks. What did it cost?"]

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)

logs = LoggerProvider()
logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
_logs.set_logger_provider(logs)

# The requests become fixtures, so their stack traces must not name this machine's folders.
_format = traceback.format_exception
traceback.format_exception = lambda *args, **named: [
    re.sub(r'File "[^"]*/', 'File "', line) for line in _format(*args, **named)
]


def track_order(order_id: str) -> dict:
    return {"city": "Lyon", "total": "59 EUR"}


def ask_carrier(order_id: str) -> dict:
    raise TimeoutError("The carrier did not answer.")


TOOLS = {"track_order": track_order, "ask_carrier": ask_carrier}


def answer_with_openai(client, messages: list) -> str:
    """The usual loop around Chat Completions, which adds to `messages`."""
    parameters = {"type": "object", "properties": {"order_id": {"type": "string"}}}
    tools = [{"type": "function", "function": {"name": name, "parameters": parameters}} for name in TOOLS]
    while True:
        message = client.chat.completions.create(model="shop-model", messages=messages, tools=tools).choices[0].message
        messages.append(message.model_dump(exclude_none=True))
        if not message.tool_calls:
            return message.content
        for call in message.tool_calls:
            try:
                result = json.dumps(TOOLS[call.function.name](**json.loads(call.function.arguments)))
            except TimeoutError as error:
                result = f"Error: {error}"
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def chat_with_openai() -> None:
    from openai import OpenAI

    client = OpenAI()
    tracer = trace.get_tracer("shop")
    messages = [{"role": "system", "content": SYSTEM}]
    for question in QUESTIONS:
        messages.append({"role": "user", "content": question})
        with tracer.start_as_current_span("turn", attributes={"session.id": SESSION, "user.id": USER}):
            answer_with_openai(client, messages)
