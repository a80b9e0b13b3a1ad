/** From the bytes of a push to its refs, its leaks and its text. */
import { createHash } from "node:crypto";
import type { Scanner } from "../../credentials/scanner.ts";
import { decoded, encodingsOf } from "../../http/encoding.ts";
import { type Header, headerValue } from "../../http/message.ts";
import type { Stored } from "../../http/spool.ts";
import { Allowance, unsearchable } from "../archives/allowance.ts";
import { leakWithin } from "../archives/body.ts";
import { mayHoldSignature } from "../archives/headers.ts";
import { decoding, UnreadableBody } from "../body.ts";
import { NotRecorded } from "../notes.ts";
import { inTurns, type Steps } from "../steps.ts";
import type { RequestView } from "../view.ts";
import { type Command, type Commands, readCommands } from "./commands.ts";
import { corruptPack } from "./delta.ts";
import { Description } from "./description.ts";
import { isFastForward, walkFiles } from "./history.ts";
import { Pack } from "./pack.ts";
import { type ChangeKind, hasPushType, PUSH_TYPE, PushView, type RefChange } from "./push.ts";
import { PackSearch } from "./search.ts";

/** As much as GitHub takes. */
const MAX_PUSH_BYTES = 2 * 1024 ** 3;
const PIECE_BYTES = 256 * 1024;
const SEARCH_MIB = 1024;
/** For each look back at the pack: for ancestors, for names, and for text. */
const LOOKUP_MIB = 128;
/** The pack's cache, a base, and the object that is made from it. */
const MAX_MEMORY_BYTES = 52 * 1024 * 1024;

/** JGit compresses a push of up to 1 MiB. */
const MAX_ENCODED_BYTES = 4 * 1024 * 1024;

export interface Spooling {
  /** The whole body, on disk if it is large. Throws `UnreadableBody`. */
  spool?(limit: number): Promise<Stored>;
}

/** A reload decides on a push again, and need not read it again. */
const read = new WeakMap<Stored, { scanner: Scanner; view: PushView }>();

/** Bytes that make no sense give a push in doubt. Throws `UnreadableBody`, and for a record `NotRecorded`. */
export async function readPush({ source, headers, vault: { scanner } }: RequestView): Promise<PushView> {
  const { claim, findings } = source;
  let body = await source.spool?.(MAX_PUSH_BYTES);
  if (!body) {
    const written = await source.read(MAX_PUSH_BYTES);
    if (written instanceof PushView) return written;
    if (findings) throw new NotRecorded("a rule reads the push, and the record does not show its refs");
    body = typeof written.content === "string" ? written.bytes : written.content;
  }
  if (read.get(body)?.scanner === scanner) return read.get(body)!.view;
  let reserved = 0;
  const reserve = (bytes: number): void => {
    if (reserved >= MAX_MEMORY_BYTES) return;
    reserved += bytes;
    if (claim?.take(bytes) !== false) return;
    throw new UnreadableBody("its pack needs more memory than this agent has left", { passing: true });
  };
  const view = await inTurns(pushIn(body, headers, scanner, reserve), claim?.agent);
  read.set(body, { scanner, view });
  return view;
}

function contentOf(body: Stored, headers: Header[]): Stored {
  if (!hasPushType(headers)) {
    throw unsearchable(`it goes to git-receive-pack, but its type is not ${PUSH_TYPE}`);
  }
  if (encodingsOf(headers).length === 0) return body;
  if (body.length > MAX_ENCODED_BYTES) throw unsearchable("it is a compressed push of more than 4 MiB");
  return decoded(body.subarray(0, body.length), headers, MAX_ENCODED_BYTES, true);
}

function* pushIn(body: Stored, headers: Header[], scanner: Scanner, reserve: (bytes: number) => void): Steps<PushView> {
  let commands: Commands | undefined;
  try {
    const content = decoding(() => contentOf(body, headers));
    commands = readCommands(content);
    return yield* readable(content, commands, scanner, reserve);
  } catch (error) {
    if (!(error instanceof UnreadableBody) || error.passing) throw error;
    return yield* doubtful(body, headers, scanner, error.message, commands);
  }
}

function* doubtful(
  body: Stored,
  headers: Header[],
  scanner: Scanner,
  why: string,
  commands?: Commands,
): Steps<PushView> {
  const hash = createHash("sha256");
  for (let at = 0; at < body.length; at += PIECE_BYTES) yield void hash.update(body.subarray(at, at + PIECE_BYTES));
  const [identity, text] = [hash.digest("hex"), body.subarray(0, PIECE_BYTES).toString()];
  const plain = body.length <= PIECE_BYTES && !/PACK|\ufffd/.test(text) && !mayHoldSignature(text) &&
    headerValue(headers, "content-encoding") === undefined;
  if (!plain) return new PushView({ options: [], unsearched: why }, { text: "", whole: false, identity, commands });
  // A short text with no pack in it, as a policy's tests have, hides nothing.
  const leaks = scanner.find(text).map((finding) => leakWithin("its body", finding));
  return new PushView({ options: [] }, { text, whole: true, identity, leaks, commands });
}

function* readable(body: Stored, all: Commands, scanner: Scanner, reserve: (bytes: number) => void): Steps<PushView> {
  const { commands, capabilities, options, hash, end } = all;
  const pack = new Pack(body, end, hash, new Allowance("its pack", SEARCH_MIB).earn(body.length), reserve);
  const [search, description] = [new PackSearch(pack, scanner), new Description(pack, scanner)];
  if (end < body.length) {
    // A server reads no pack after deletions alone, and some would take what follows for another request.
    if (commands.every(({ to }) => !to)) throw corruptPack();
    const stopped = yield* whileAllowed(pack, search.run());
    search.fault ??= stopped;
  }

  const refs: RefChange[] = commands.map((command) => ({ ...command, change: changeOf(command) }));
  const cut = [
    search.fault,
    yield* lookingUp(pack, findUpdates(pack, refs)),
    yield* lookingUp(pack, walkFiles(pack, (file) => (search.name(file), description.name(file)))),
    yield* lookingUp(pack, description.read()),
    yield* lookingUp(pack, description.readFolders(commands.flatMap(({ to }) => to ?? []))),
  ];
  if (cut.some(Boolean)) description.whole = false;

  const inCommands = scanner.find(body.subarray(0, end))
    .map((finding) => leakWithin("the name of a ref, or a push option", finding));
  const lasting = capabilities.filter((name) => !name.startsWith("session-id="));
  const identity = createHash("sha256").update(JSON.stringify([commands, options, lasting, yield* search.digest()]));
  return new PushView({ refs, options, unsearched: search.fault }, {
    text: `${description.text}\n\nCapabilities: ${capabilities.join(" ")}`.trimStart(),
    whole: description.whole,
    identity: identity.digest("hex"),
    leaks: [...inCommands, ...search.leaks],
    commands: all,
  });
}

/** Until the pack shows otherwise, an update is forced. */
function changeOf({ from, to }: Command): ChangeKind {
  return !to ? "delete" : !from ? "create" : "force";
}

function* findUpdates(pack: Pack, refs: RefChange[]): Steps {
  for (const ref of refs) {
    if (ref.change === "force" && (yield* isFastForward(pack, ref.from!, ref.to!))) ref.change = "update";
  }
}

function lookingUp(pack: Pack, steps: Steps): Steps<string | undefined> {
  pack.allowance = new Allowance("its pack", LOOKUP_MIB);
  return whileAllowed(pack, steps);
}

/** Says so if the allowance ran out first. */
function* whileAllowed(pack: Pack, steps: Steps): Steps<string | undefined> {
  try {
    yield* steps;
  } catch (error) {
    if (!(error instanceof UnreadableBody && pack.allowance.spent)) throw error;
    return error.message;
  }
}
