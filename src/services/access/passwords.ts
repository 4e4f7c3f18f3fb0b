import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";

/** N, r and p: 16 MiB a hash. They are stored with each hash, so that a later release can raise them. */
const COST = [2 ** 14, 8, 5];
const HASH_BYTES = 32;

function derive(password: string, salt: string, [N, r, p]: number[]): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    // Keyboards differ in how they compose the same letter.
    scrypt(password.normalize("NFKC"), salt, HASH_BYTES, { N, r, p }, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString("base64url");
  return ["scrypt", COST.join(","), salt, (await derive(password, salt, COST)).toString("base64url")].join("$");
}

/** Takes as long where there is no hash, so that its time does not tell who has an account. */
export async function passwordMatches(password: string, stored: string | null | undefined): Promise<boolean> {
  const [, cost, salt = "", expected] = stored?.split("$") ?? [];
  const actual = await derive(password, salt, cost?.split(",").map(Number) ?? COST);
  return expected !== undefined && timingSafeEqual(actual, Buffer.from(expected, "base64url"));
}
