/** Traffic and denials over time. Each has its own scale, or the denials would be too small to see. */
import type { Stats } from "../../traffic/stats.ts";
import { address, type Query } from "./api.ts";
import { type Child, h } from "./dom.ts";
import { count, moment } from "./format.ts";
import { card, muted } from "./parts.ts";

const MIN_BARS = 30;

/** `scope` is what the statistics were asked for. Its `since` is a time, which may fall within the first bar. */
export function chart({ buckets, bucket_ms }: Stats, scope: Query): Child {
  const since = Date.parse(scope.since ?? "") || 0;
  const end = Date.parse(buckets.at(-1)!.time) + bucket_ms;
  const start = Math.max(since, Math.min(Date.parse(buckets[0].time), end - MIN_BARS * bucket_ms));
  const share = (ms: number): string => `${100 * ms / (end - start)}%`;
  const unit = bucket_ms < 3600e3 ? "minute" : bucket_ms < 86400e3 ? "hour" : "day";
  const when = (time: number): string => moment(time).slice(0, unit === "day" ? 10 : 16);

  function plot(key: "requests" | "denied", decision?: string): Child {
    const peak = Math.max(...buckets.map((bucket) => bucket[key]));
    const bars = buckets.filter((bucket) => bucket[key] > 0).map((bucket, index) => {
      const [from, to] = [Math.max(since, Date.parse(bucket.time)), Date.parse(bucket.time) + bucket_ms];
      const label = `${when(from)}: ${count(bucket[key])} ${key}`;
      return h("a", {
        key: bucket.time,
        href: address("#/traffic", {
          ...scope,
          decision,
          since: new Date(from).toISOString(),
          until: new Date(to).toISOString(),
        }),
        tabindex: index === 0 ? 0 : -1,
        title: label,
        "aria-label": label,
        style: { left: share(from - start), width: share(to - from) },
      }, h("span", { style: { height: `${100 * bucket[key] / peak}%` } }));
    });
    const caption = peak === 0
      ? "Nothing was denied"
      : `${key === "denied" ? "Denied" : "Requests"}: at most ${count(peak)} in one ${unit}`;
    return [
      muted(caption),
      peak > 0 && h("div", { class: `plot ${key}`, role: "group", "aria-label": caption, onKeyDown }, bars),
    ];
  }

  const axis = h("div", { class: "axis" }, muted(when(start)), muted(`${when(Math.min(end - 1, Date.now()))} UTC`));
  return card("Traffic over time", plot("requests"), plot("denied", "deny"), axis);
}

/** Tab reaches a plot once, and the arrows move along it. */
function onKeyDown({ key, target }: KeyboardEvent): void {
  const { previousElementSibling, nextElementSibling } = target as HTMLElement;
  ({ ArrowLeft: previousElementSibling, ArrowRight: nextElementSibling }[key] as HTMLElement | undefined)?.focus();
}
