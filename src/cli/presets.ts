import { UserError } from "../errors.ts";
import { PRESETS, presetText } from "../presets/presets.ts";
import { jsonLine, print } from "./output.ts";

export default async function presets({ format }: { format: "text" | "json" }, [name]: string[]): Promise<void> {
  const names = Object.keys(PRESETS);
  if (name === undefined) {
    const width = Math.max(...names.map(({ length }) => length));
    const line = (name: string): string =>
      format === "json" ? jsonLine(described(name)) : `${name.padEnd(width)}  ${described(name).summary}`;
    return await print(names.map(line).join("\n"));
  }
  if (!names.includes(name)) {
    throw new UserError(`There is no preset ${JSON.stringify(name)}. The presets are ${names.join(", ")}.`);
  }
  const { example, takes } = PRESETS[name];
  const text = presetText(name, takes.parse(example ?? {}));
  if (format === "json") return await print(jsonLine({ ...described(name), text }));
  await print(`${example ? `# For use: [{ ${name}: ${JSON.stringify(example)} }]\n` : ""}${text.trimEnd()}`);
}

function described(name: string): { name: string; summary: string; example?: object } {
  const { template, example } = PRESETS[name];
  return { name, summary: template.slice("# ".length, template.indexOf("\n")), example };
}
