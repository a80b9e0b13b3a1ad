/// <reference lib="dom" />
/** Builds elements. A string only ever becomes a text node, so nothing that an agent wrote can become markup. */

export type Child = Node | string | number | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>;

/** Controls and invisible marks could hide or reorder the text around them, so they are spelled out. */
const INVISIBLE = /(?![\t\n\r])[\p{Cc}\p{Bidi_Control}\u200b\u2060\ufeff\u{e0000}-\u{e007f}]/gu;
const visible = (text: string): string => text.replace(INVISIBLE, (c) => `\\u{${c.codePointAt(0)!.toString(16)}}`);

function nodes(child: Child): (Node | string)[] {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === false || child === null || child === undefined) return [];
  return [child instanceof Node ? child : visible(String(child))];
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...nodes(children));
}

/** A function among the attributes listens for the event of that name. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, (event) => attempt(() => value(event)));
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, children);
  return element;
}

/** Runs what a person asked for, and shows why if it fails. */
export async function attempt(action: () => unknown): Promise<void> {
  const problem = document.querySelector("#problem")!;
  fill(problem);
  try {
    await action();
  } catch (error) {
    if ((error as Error).name === "AbortError") return;
    fill(problem, (error as Error).message);
  }
}

export function form(
  attributes: Attributes,
  submit: (values: Record<string, string>) => unknown,
  ...children: Child[]
): HTMLFormElement {
  const element: HTMLFormElement = h("form", {
    ...attributes,
    submit(event) {
      event.preventDefault();
      return submit(Object.fromEntries(new FormData(element)) as Record<string, string>);
    },
  }, children);
  return element;
}
