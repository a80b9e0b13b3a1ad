/// <reference lib="dom" />
/** Describes elements for Preact. A string only ever becomes text, so nothing that an agent wrote can become markup. */
import { type ComponentChildren, createElement, type VNode } from "preact";

export type Child = ComponentChildren;

/** Controls and invisible marks could hide or reorder the text around them, so they are spelled out. */
const INVISIBLE = /(?![\t\n\r])[\p{Cc}\p{Bidi_Control}\u200b\u2060\ufeff\u{e0000}-\u{e007f}]/gu;

function visible(child: Child): Child {
  if (Array.isArray(child)) return child.map(visible);
  return typeof child === "string" ? child.replace(INVISIBLE, (c) => `\\u{${c.codePointAt(0)!.toString(16)}}`) : child;
}

export function h(tag: string, attributes: object = {}, ...children: Child[]): VNode {
  return createElement(tag, attributes, ...children.map(visible)) as VNode;
}

/** A function that may use hooks, as one that pages call like any other. */
export function component<Props extends object>(
  draw: (props: Props) => Child,
): (props: Props & { key?: string }) => VNode {
  const Component = (props: Props): Child => draw(props);
  return (props) => createElement(Component, props) as VNode;
}
