/** Numbers and times as people read them. */

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (value: number): string => value.toLocaleString("en");
export const short = (value: number): string => compact.format(value);
export const words = (name: string): string => name.replaceAll("_", " ");

export function percent(part: number, whole: number = 1): string {
  const share = 100 * part / (whole || 1);
  return share > 0 && share < 0.1 ? "<0.1%" : `${Number(share.toFixed(1))}%`;
}

export function duration(ms: number | null | undefined): string {
  if (ms === null || ms === undefined) return "–";
  return ms < 1000 ? `${Number(ms.toFixed(ms < 10 ? 1 : 0))} ms` : `${Number((ms / 1000).toFixed(1))} s`;
}

/** In UTC, like the command line and the filters. */
export const moment = (time: string | number | Date): string =>
  new Date(time).toISOString().slice(0, 19).replace("T", " ");

export const clock = (time: string | number | Date): string => moment(time).slice(11);

export const dollars = (value: number): string => value === 0 ? "–" : value < 0.01 ? "<$0.01" : `$${value.toFixed(2)}`;

export const several = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** As the command line shows it. */
export const endOf = (id: string): string => id.slice(-8);
