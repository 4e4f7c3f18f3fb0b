import { seededRandom } from "../../dist/core/stats/random.js";

const WORDS = `the a your our order parcel refund invoice address delivery warehouse payment card courier label return
  was is will be has been can after before within today tomorrow days shipped delayed confirmed changed checked sent
  please once when and but so for with from to it’s we you I that this item size colour stock receipt`.split(/\s+/);
const TOOLS = ["get_order", "get_customer", "track_parcel", "list_invoices"];
const DISTINCT = 2000;

/** A shop assistant's chats of about 8 KB in OpenAI's shape, as JSON Lines. `answers` counts those given out so far. */
export function chatLog(bytes) {
  const random = seededRandom(1);
  const bodies = Array.from({ length: DISTINCT }, () => conversation(random));
  const log = { answers: 0, chunks: chunks() };
  function* chunks() {
    for (let size = 0, number = 0; size < bytes; ) {
      const parts = [];
      for (let count = 0; count < 32; count++, number++) {
        const { rest, answers } = bodies[number % DISTINCT];
        parts.push(Buffer.from(`{"id":"chat-${number}",`), rest);
        log.answers += answers;
      }
      const chunk = Buffer.concat(parts);
      size += chunk.length;
      yield chunk;
    }
  }
  return log;
}

function conversation(random) {
  const below = (limit) => Math.floor(random() * limit);
  const pick = (items) => items[below(items.length)];
  const prose = (words) => `${Array.from({ length: words }, () => pick(WORDS)).join(" ")}.`;
  const usage = () => ({ prompt_tokens: 900 + below(2000), completion_tokens: 20 + below(200) });
  const messages = [{ role: "system", content: prose(300) }];
  const answers = 3 + below(4);
  for (let turn = 0; turn < answers; turn++) {
    const order = `ORD-${100_000 + below(900_000)}`;
    messages.push({ role: "user", content: `About ${order}: ${prose(20)}` });
    for (let calls = below(3); calls > 0; calls--) {
      const id = `call_${below(2 ** 32).toString(36)}`;
      const call = { name: pick(TOOLS), arguments: JSON.stringify({ order_id: order }) };
      const items = Array.from({ length: 4 }, () => ({
        sku: `SKU${below(1e6)}`,
        name: prose(5),
        price: below(9000) / 100,
      }));
      const result =
        random() < 0.06 ? "Error: order not found" : JSON.stringify({ order_id: order, note: prose(15), items });
      messages.push(
        { role: "assistant", content: null, tool_calls: [{ id, type: "function", function: call }], usage: usage() },
        { role: "tool", tool_call_id: id, content: result },
      );
    }
    messages.push({ role: "assistant", content: `Order ${order}: ${prose(55)}`, model: "shop-model", usage: usage() });
  }
  const record = {
    agent: pick(["orders", "billing"]),
    userId: `user-${below(5000)}`,
    startedAt: "2026-03-01T09:30:00Z",
    messages,
  };
  return { rest: Buffer.from(`${JSON.stringify(record).slice(1)}\n`), answers };
}

/** `count` of the same chats, each as a request's body. */
export function chatBodies(count) {
  const random = seededRandom(1);
  const bodies = Array.from({ length: DISTINCT }, () => conversation(random).rest);
  return Array.from({ length: count }, (_, number) =>
    Buffer.concat([Buffer.from(`{"id":"chat-${number}",`), bodies[number % DISTINCT]]),
  );
}
