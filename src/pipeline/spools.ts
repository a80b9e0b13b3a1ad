/** The disk that pushes may take while they are decided, and each agent's share of it. */
import type { Buffer } from "node:buffer";
import { causeOf } from "../errors.ts";
import { within } from "../http/deadline.ts";
import { Spool } from "../http/spool.ts";
import { UnreadableBody } from "../request/body.ts";
import { Claim, Shares } from "./memory.ts";

const GIB = 1024 ** 3;
/** git compresses a large file before it sends any of it. */
const SILENCE_MS = 120_000;

export class Spools {
  #disk = new Shares(8 * GIB);

  constructor(readonly folder: string) {}

  /** The spool lasts as long as `owner`. Throws `UnreadableBody`. */
  async fill(body: AsyncIterable<Buffer>, limit: number, agent: string, owner: DisposableStack): Promise<Spool> {
    const [spool, claim] = [owner.use(new Spool(this.folder)), owner.use(new Claim(this.#disk, agent))];
    const chunks = body[Symbol.asyncIterator]();
    while (true) {
      const { done, value: chunk } = await within(SILENCE_MS, chunks.next()).catch((error) => {
        throw new UnreadableBody(causeOf(error));
      });
      if (done) return spool;
      if (spool.length + chunk.length > limit) {
        throw new UnreadableBody(`it is a push of more than ${limit / GIB} GiB`, { unsearchable: true });
      }
      if (!claim.take(chunk.length)) {
        throw new UnreadableBody("this agent's pushes take their share of the disk already", { passing: true });
      }
      await spool.append(chunk).catch((error) => {
        throw new UnreadableBody(`it cannot be kept in ${this.folder}: ${causeOf(error)}`, { passing: true });
      });
    }
  }
}
