import shop
from openinference.instrumentation.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument()
shop.chat_with_openai()
