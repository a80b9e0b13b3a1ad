/** The runtime ships `node:_http_common` without types. */
export const methods: string[];

export class HTTPParser {
  static readonly REQUEST: number;
  static readonly RESPONSE: number;
  static readonly kOnMessageBegin: number;
  static readonly kOnHeaders: number;
  static readonly kOnHeadersComplete: number;
  static readonly kOnBody: number;
  static readonly kOnMessageComplete: number;
  [callback: number]: (...args: never[]) => unknown;
  initialize(kind: number, resource: undefined, maxHeadBytes: number): void;
  execute(data: Uint8Array): number | { code: string; reason: string };
  finish(): unknown;
}
