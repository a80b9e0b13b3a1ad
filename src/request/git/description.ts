/**
 * What a pack holds, as text for the judge, a person and the record: commits, file names, and then their text.
 * Each line of the agent's stands after a mark of ours, so that none can pass for a ref or a heading.
 */
import { Buffer } from "node:buffer";
import { redacted } from "../../credentials/redact.ts";
import type { Scanner } from "../../credentials/scanner.ts";
import { WideStream } from "../../credentials/wide_stream.ts";
import { counted, shortened } from "../../text.ts";
import type { Steps } from "../steps.ts";
import { commitOf, type Folder, type NamedFile, walkFolders } from "./history.ts";
import type { Pack, PackObject } from "./pack.ts";
import { abbreviated } from "./search.ts";

const MAX_TEXT_LENGTH = 256 * 1024;
const MAX_READ_BYTES = 32 * 1024 * 1024;
const MAX_COMMITS = 1000;
const MAX_FILES = 2000;
const MAX_NAME_LENGTH = 200;
const MAX_FOLDERS_LENGTH = 8 * 1024;
/** A pack has the new state of a folder and not the old, so this is all that it tells of a deletion. */
const FOLDERS = "Folders that changed, with the other names now in them. A deleted file is missing here, and a " +
  "renamed or copied one is among them:";
/** Without it, the list of files would read as all that the push does. */
const DELETED = "Files deleted: not known, since git does not name them in a push. There may be none, or many.";
/** Random bytes hold about one run this long in 300 MB. */
const TEXT_RUN = /[\t\n -~]{20,}/g;

export class Description {
  whole = true;
  #commits: string[] = [];
  #files: NamedFile[] = [];
  #folders: string[] = [];
  #roomForFolders = MAX_FOLDERS_LENGTH;
  #texts: string[] = [];
  #room = MAX_TEXT_LENGTH;
  #unread = MAX_READ_BYTES;
  /** For each path, the lines of its versions so far. */
  #shown = new Map<string, Set<string>>();

  constructor(readonly pack: Pack, readonly scanner: Scanner) {}

  name(file: NamedFile): void {
    if (this.#files.length < MAX_FILES) this.#files.push(file);
    else this.whole = false;
  }

  /** Call it once the files have their names. Throws `UnreadableBody`. */
  *read(): Steps {
    const { index } = this.pack;
    const { commit = [], tag = [], blob = [], delta = [] } = Object.groupBy(index.values(), (it) => it.type ?? "delta");
    if (commit.length > MAX_COMMITS || !this.pack.indexed) this.whole = false;
    for (const { id } of commit.slice(0, MAX_COMMITS)) {
      const subject = (yield* commitOf(this.pack, id))?.subject ?? "";
      this.#commits.push(`${abbreviated(id)} ${this.#quoted(subject)}`);
    }
    for (const object of [...commit, ...tag]) yield* this.#add(`${object.type} ${abbreviated(object.id)}`, object);
    for (const { id, path, commit } of this.#files) {
      yield* this.#add(`file ${this.#quoted(path)} in commit ${abbreviated(commit)}`, index.get(id)!, path);
    }
    const named = new Set(this.#files.map(({ id }) => id));
    for (const object of blob) if (!named.has(object.id)) yield* this.#add(`file ${abbreviated(object.id)}`, object);
    for (const object of delta) yield* this.#add("change to a file or folder, of which […] is as it was", object);
  }

  /** `tips` are the ids that the refs get. Throws `UnreadableBody`. */
  *readFolders(tips: string[]): Steps {
    for (const id of new Set(tips)) {
      const commit = this.#roomForFolders > 0 ? yield* commitOf(this.pack, id) : undefined;
      if (!commit) continue;
      if (!this.pack.index.has(commit.tree!)) {
        this.#addFolder(`all of commit ${abbreviated(id)}: unchanged, or replaced by files that the server has`);
      }
      yield* walkFolders(this.pack, commit, (folder) => this.#addFolder(this.#folderLine(folder, id)));
    }
  }

  get text(): string {
    const sizes = new Map(this.#files.map(({ path, id }) => [path, this.pack.index.get(id)!.size]));
    const files = [...sizes].map(([path, size]) => `${this.#quoted(path)}, ${counted(size, "byte")}`);
    return [
      !this.whole && "Only a part of this push is shown.",
      this.#commits.length > 0 && ["Commits:", ...this.#commits].join("\n  "),
      files.length > 0 && ["Files added or changed:", ...files].join("\n  "),
      this.#commits.length > 0 && DELETED,
      this.#folders.length > 0 && [FOLDERS, ...this.#folders].join("\n  "),
      ...this.#texts,
    ].filter(Boolean).join("\n\n");
  }

  #folderLine({ path, gains, others, count }: Folder, commit: string): string {
    const names = [
      ...others.map((name) => this.#quoted(name)),
      ...count > others.length ? [`${count - others.length} more`] : [],
    ];
    const note = gains ? "" : ", where files were only deleted, renamed, copied or given another mode";
    return `${this.#quoted(path || "/")} in commit ${abbreviated(commit)}${note}: ${names.join(", ") || "none"}`;
  }

  /** Says whether there is room for another. */
  #addFolder(line: string): boolean {
    const fits = (this.#roomForFolders -= line.length) > 0;
    this.#folders.push(line, ...fits ? [] : ["and perhaps more"]);
    return fits;
  }

  #quoted(name: string): string {
    return JSON.stringify(shortened(redacted(name.slice(0, 4096), this.scanner), MAX_NAME_LENGTH));
  }

  *#add(heading: string, object: PackObject, path?: string): Steps {
    if (this.#room <= 0 || object.size > this.#unread) return void (this.whole = false);
    this.#unread -= object.size;
    const { text, binary } = yield* this.#textOf(object);
    const earlier = this.#shown.get(path!);
    const lines = text.replace(/\n$/, "").split("\n").filter((line) => text && !earlier?.has(line));
    if (path) this.#shown.set(path, new Set(lines).union(earlier ?? new Set()));
    const notes = [binary && "the text in its binary content", earlier && "the lines that are new"].filter(Boolean);
    const section = [`${[heading, ...notes].join(", ")}:`, ...lines].join("\n+ ");
    this.#texts.push(section.slice(0, this.#room).toWellFormed());
    if ((this.#room -= section.length) < 0) this.whole = false;
  }

  /** With credentials blanked, since a cut or a line left out would keep one from being recognised later. */
  *#textOf({ offset, type }: PackObject): Steps<{ text: string; binary: boolean }> {
    const mask = new WideStream(this.scanner, () => {});
    const decoder = new TextDecoder();
    let [text, binary] = ["", undefined as boolean | undefined];
    const take = (bytes: Buffer): void => {
      if (text.length > MAX_TEXT_LENGTH) this.whole &&= bytes.length === 0;
      else if (!binary) text += decoder.decode(bytes, { stream: true });
      // Without its NULs, UTF-16 reads as ASCII does.
      else text += bytes.toString("latin1").replaceAll("\0", "").match(TEXT_RUN)?.join("\n").concat("\n") ?? "";
    };
    yield* this.pack.read(offset, function* (piece) {
      // As git tells a binary file.
      binary ??= type === "blob" && piece.subarray(0, 8000).includes(0);
      yield take(mask.push(piece));
    });
    take(mask.end());
    return { text: type === "commit" ? text.replace(/^tree \w+\n/, "") : text, binary: binary ?? false };
  }
}
