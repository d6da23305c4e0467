/** Local servers take words such as "EMPTY" or "ollama" as a key. Hiding those would garble text. */
const SHORTEST_SECRET = 8;

export function hideKey(text: string, key: string | undefined): string {
  return key && key.length >= SHORTEST_SECRET ? text.replaceAll(key, "[key]") : text;
}

/** An address without the user name, password and query, any of which may hold a secret. */
export function publicAddress(address: string): string {
  const { origin, pathname } = new URL(address);
  return origin + pathname.replace(/\/$/, "");
}
