export function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

export const number = (value: number): string => value.toLocaleString("en");

export const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;

/** Such as "1 rule" or "1,200 rules". */
export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export const money = (dollars: number): string => dollars < 0.01 ? "under $0.01" : `$${dollars.toFixed(2)}`;
