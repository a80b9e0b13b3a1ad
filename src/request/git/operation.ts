import { isRedacted } from "../../credentials/redact.ts";
import type { Operation } from "../operation.ts";
import { type Push, SAFE_CHANGES } from "./push.ts";

/** With the narrowest condition that lets this push through, and the next ones to its branches. */
export function pushOperation({ refs = [], options }: Push): Operation {
  const names = refs.map(({ ref }) => ref).sort();
  const changes = [...new Set(refs.map(({ change }) => change))].sort();
  const safe = changes.every((change) => SAFE_CHANGES.includes(change));
  const nameable = names.length > 0 && !options.some((option) => option.includes("*") || isRedacted(option));
  const git = { refs: names, ...!safe && { change: changes }, ...options.length > 0 && { options } };
  return {
    name: [safe ? "push" : `push (${changes.join(", ")})`, ...names, ...options].join(" "),
    when: nameable ? { git } : undefined,
    reads: false,
  };
}
