/** Fills in a preset's `$variables`. It works on parsed YAML, so a value can never become structure. */
import { isSeq, type Node, parseDocument, visit } from "yaml";

export type Variables = Record<string, string[]>;

const VARIABLE = /\$([a-z_]+)/g;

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
  let choices: Record<string, string>[] = [{}];
  for (const name of mentioned(item, variables)) {
    choices = choices.flatMap((chosen) => variables[name].map((value) => ({ ...chosen, [name]: value })));
  }
  return choices.map((chosen, index) => {
    const copy = item.clone() as Node;
    if (index > 0) copy.commentBefore = undefined;
    visit(copy, {
      Scalar(_, scalar) {
        if (typeof scalar.value !== "string") return;
        scalar.value = scalar.value.replace(VARIABLE, (whole, name) => chosen[name] ?? whole);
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
