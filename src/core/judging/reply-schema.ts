import { z } from "zod";

export type JsonSchema = Record<string, unknown>;

const schemas = new WeakMap<z.ZodType, JsonSchema>();

/** The JSON Schema of what a judge is to write. */
export function jsonSchemaOf(reply: z.ZodType): JsonSchema {
  let schema = schemas.get(reply);
  if (!schema) {
    const { $schema: _dialect, ...rest } = z.toJSONSchema(reply, {
      io: "input",
      unrepresentable: "any",
      override: ({ jsonSchema }) => {
        if (jsonSchema.properties) jsonSchema.additionalProperties = false;
      },
    });
    schema = rest;
    schemas.set(reply, schema);
  }
  return schema;
}
