/** As the proxy writes a time. */
const ISO_TIME = /^\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:[0-5]\d\.\d{3}Z$/;

let minute = { text: "", start: NaN };

/** `Date.parse`, which is slow, called only once a minute for records that come in order. */
export function timeOf(text: string): number {
  if (!ISO_TIME.test(text)) return Date.parse(text);
  const opening = text.slice(0, 16);
  if (opening !== minute.text) minute = { text: opening, start: Date.parse(`${opening}Z`) };
  const digit = (at: number): number => text.charCodeAt(at) - 48;
  return minute.start + digit(17) * 10_000 + digit(18) * 1000 + digit(20) * 100 + digit(21) * 10 + digit(22);
}
