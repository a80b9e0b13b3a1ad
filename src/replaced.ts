const SHORT = 64 * 1024;
const PIECES_AT_ONCE = 4096;

/** `text.replace` for an agent's text. V8's own keeps every match until the end: 100 bytes of memory for each. */
export function replaced(text: string, pattern: RegExp, replace: (match: string) => string): string {
  if (text.length <= SHORT) return text.replace(pattern, replace);
  const [joined, pieces]: string[][] = [[], []];
  let at = 0;
  pattern.lastIndex = 0;
  for (let match; (match = pattern.exec(text)); at = pattern.lastIndex) {
    if (pieces.push(text.slice(at, match.index), replace(match[0])) >= PIECES_AT_ONCE) {
      joined.push(pieces.splice(0).join(""));
    }
  }
  return at === 0 ? text : [...joined, ...pieces, text.slice(at)].join("");
}
