/** Fills in a preset's `$variables`. It works on parsed YAML, so a value can never become structure. */
import { isSeq, type Node, parseDocument, visit } from "yaml";

/** A value that has parts is written `$name.part`, and the parts in one list item come from the same value. */
type Value = string | Record<string, string>;
export type Variables = Record<string, Value[]>;

const VARIABLE = /\$([a-z_]+)(?:\.([a-z]+))?/g;

/** The innermost list item that mentions a variable is repeated for each value, and dropped if there is none. */
export function filled(template: string, variables: Variables): string {
  if (Object.keys(variables).length === 0) return template;
  const document = parseDocument(template);
  visit(document, {
    Seq(_, list) {
      list.items = (list.items as Node[]).flatMap((item) => repeated(item, variables));
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

function repeated(item: Node, variables: Variables): Node[] {
  let choices: Record<string, Value>[] = [{}];
  for (const name of mentioned(item, variables)) {
    choices = choices.flatMap((chosen) => variables[name].map((value) => ({ ...chosen, [name]: value })));
  }
  return choices.map((chosen, index) => {
    const copy = item.clone() as Node;
    if (index > 0) copy.commentBefore = undefined;
    visit(copy, {
      Scalar(_, scalar) {
        if (typeof scalar.value !== "string") return;
        scalar.value = scalar.value.replace(VARIABLE, (whole, name, part) => {
          const value = chosen[name];
          if (typeof value === "object") return value[part];
          return value === undefined ? whole : value + whole.slice(name.length + 1);
        });
      },
    });
    return copy;
  });
}

/** Those in the item itself. A list inside it repeats its own items. */
function mentioned(item: Node, variables: Variables): Set<string> {
  const names = new Set<string>();
  visit(item, {
    Scalar(_, { value }, ancestors) {
      if (ancestors.some(isSeq)) return;
      for (const [, name] of `${value}`.matchAll(VARIABLE)) if (Object.hasOwn(variables, name)) names.add(name);
    },
  });
  return names;
}
