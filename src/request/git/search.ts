/** Searches every object of a pack for credentials. */
import { createHash } from "node:crypto";
import type { Finding, Scanner } from "../../credentials/scanner.ts";
import { leakWithin, quotedNames } from "../archives/body.ts";
import { ContentSearch } from "../archives/search.ts";
import { UnreadableBody } from "../body.ts";
import type { Leak } from "../leaks.ts";
import type { Steps } from "../steps.ts";
import type { NamedFile } from "./history.ts";
import type { Pack, PackObject } from "./pack.ts";

interface Found {
  finding: Finding;
  /** Those of the archived files that hold it. */
  names: string[];
  object?: PackObject;
  file?: NamedFile;
}

export const abbreviated = (id: string): string => id.slice(0, 10);

export class PackSearch {
  /** Why some of the pack could not be searched. */
  fault?: string;
  /** The first of each kind. */
  #found = new Map<string, Found>();
  #unindexed = createHash("sha256");

  constructor(readonly pack: Pack, readonly scanner: Scanner) {}

  /** Throws `UnreadableBody` for a fault of the pack itself. */
  *run(): Steps {
    const { pack, scanner } = this;
    const found = (finding: Finding, names: string[]) => this.#found.getOrInsert(finding.kind, { finding, names });
    const begin = () => new ContentSearch({ scanner, allowance: pack.allowance, found }, true);
    let content: ContentSearch | undefined = begin();
    const fail = (error: unknown): void => {
      if (!(error instanceof UnreadableBody)) throw error;
      this.fault ??= error.message;
      content = undefined;
    };
    yield* pack.walk(function* (piece) {
      try {
        if (content) yield* content.push(piece);
      } catch (error) {
        fail(error);
      }
    }, (object) => {
      (content ??= begin()).end();
      for (const found of this.#found.values()) found.object ??= object;
      if (!pack.index.has(object.id)) this.#unindexed.update(object.id);
    });
  }

  /** Notes the file's name, if it holds a credential. */
  name(file: NamedFile): void {
    for (const found of this.#found.values()) if (found.object?.id === file.id) found.file ??= file;
  }

  get leaks(): Leak[] {
    return [...this.#found.values()].map((found) => leakWithin(this.#place(found), found.finding));
  }

  /** The same for the same objects, in whatever order and as whatever deltas git packs them. */
  *digest(): Steps<string> {
    const groups = Map.groupBy(this.pack.index.keys(), (id) => id.slice(0, 2));
    for (const group of [...groups.keys()].sort()) yield void this.#unindexed.update(groups.get(group)!.sort().join());
    return this.#unindexed.digest("hex");
  }

  #place({ names, object, file }: Found): string {
    if (file) {
      return `the file ${quotedNames([file.path, ...names], this.scanner)} of commit ${abbreviated(file.commit)}`;
    }
    if (!object?.type) return "a change to a file";
    const id = abbreviated(object.id);
    return {
      commit: `the message of commit ${id}`,
      tag: `the message of tag ${id}`,
      tree: `a file's name in tree ${id}`,
      blob: `the file whose id is ${id}`,
    }[object.type];
  }
}
