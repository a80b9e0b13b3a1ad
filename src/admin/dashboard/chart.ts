/** Traffic and denials over time. Each has its own scale, or the denials would be too small to see. */
import type { Stats } from "../../traffic/stats.ts";
import { address } from "./api.ts";
import { h } from "./dom.ts";
import { count, moment } from "./format.ts";
import { card, muted } from "./parts.ts";

const MIN_BARS = 30;

export function chart({ buckets, bucket_ms }: Stats, agent?: string | null): HTMLElement {
  const last = Date.parse(buckets.at(-1)!.time);
  const first = Math.min(Date.parse(buckets[0].time), last - (MIN_BARS - 1) * bucket_ms);
  const length = last - first + bucket_ms;
  const unit = bucket_ms < 3600e3 ? "minute" : bucket_ms < 86400e3 ? "hour" : "day";
  const when = (time: number): string => moment(time).slice(0, unit === "day" ? 10 : 16);

  function plot(key: "requests" | "denied", decision?: string): HTMLElement[] {
    const peak = Math.max(...buckets.map((bucket) => bucket[key]));
    const bars = buckets.filter((bucket) => bucket[key] > 0).map((bucket) => {
      const start = Date.parse(bucket.time);
      const href = address("#/traffic", {
        agent,
        decision,
        since: bucket.time,
        until: new Date(start + bucket_ms).toISOString(),
      });
      const column = h("a", { href, tabindex: -1, title: `${when(start)}: ${count(bucket[key])} ${key}` });
      column.style.left = `${100 * (start - first) / length}%`;
      column.style.width = `${80 * bucket_ms / length}%`;
      column.style.height = `${100 * bucket[key] / peak}%`;
      return column;
    });
    const caption = `${key === "denied" ? "Denied" : "Requests"}: at most ${count(peak)} in one ${unit}`;
    return [muted(caption), h("div", { class: `plot ${key}`, role: "img", "aria-label": caption }, bars)];
  }

  const axis = h("div", { class: "axis" }, muted(when(first)), muted(`${when(last)} UTC`));
  return card("Traffic over time", plot("requests"), plot("denied", "deny"), axis);
}
