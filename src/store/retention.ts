import type { Reader } from "./store.ts";

/** The rollups of days before this one are final, and no recount may touch them. Undefined while none is sealed. */
export async function firstUnsealedDay({ db }: Reader, projectKey: number): Promise<string | undefined> {
  const query = db.selectFrom("seals").select("firstUnsealedDay").where("projectKey", "=", projectKey);
  return (await query.executeTakeFirst())?.firstUnsealedDay;
}
