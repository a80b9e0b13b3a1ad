/** JSON from agents and models, which is read only where it cannot be read in two ways. */

/** A string, with its colon if it is a key; or a brace. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|[{}]/g;

/** Nothing if it is malformed or has a key twice, even in another letter case, since parsers differ on which one wins. */
export function readJson(text: string): unknown {
  try {
    const value = JSON.parse(text);
    return repeatsKey(text) ? undefined : value;
  } catch {
    return undefined;
  }
}

function repeatsKey(json: string): boolean {
  const open: Set<string>[] = [];
  for (const [token, colon] of json.matchAll(TOKEN)) {
    if (token === "{") open.push(new Set());
    else if (token === "}") open.pop();
    else if (colon) {
      const key = foldedKey(JSON.parse(token.slice(0, -colon.length)));
      if (open.at(-1)!.has(key)) return true;
      open.at(-1)!.add(key);
    }
  }
  return false;
}

/** Go matches keys whatever their case, and takes `ſ` for `s`. */
export function foldedKey(key: string): string {
  return key.toUpperCase().toLowerCase();
}
