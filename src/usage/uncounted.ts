/** Knows the calls to well-known providers whose tokens crabtrap cannot count, and which a `budget` therefore denies. */
import { broadReadings } from "../request/path.ts";
import type { Url } from "../request/url.ts";

/** By host too, since other services have batches, images and interactions. */
const CALLS: [host: RegExp, path: RegExp][] = [
  [/^api\.anthropic\.com$/, /\/(?:batches|complete)$/],
  [
    /(?:^|\.)(?:api\.(?:openai\.com|groq\.com|mistral\.ai|x\.ai|together\.(?:xyz|ai))|openai\.azure\.com|services\.ai\.azure\.com)$/,
    /\/(?:batches|batch\/jobs|runs|submit_tool_outputs|videos|remix|fine_tuning\/jobs|(?:images|audio|realtime|fim|agents)\/\w+)$/,
  ],
  [/^api\.cohere\.(?:com|ai)$/, /\/(?:chat|embed|rerank)$/],
  [
    /(?:^generativelanguage|aiplatform)\.googleapis\.com$/,
    /(?:\/(?:interactions|batches|batchpredictionjobs)|:(?:batchgeneratecontent|asyncbatchembedcontent|predict(?:longrunning)?)|(?<!\/count-tokens):(?:stream)?rawpredict|[./]bidigeneratecontent\w{0,20})$/,
  ],
  [
    /^bedrock(?:-runtime)?(?:-fips)?\.[\w-]+\.amazonaws\.com$/,
    /\/(?:async-invoke|model-invocation-job|invoke-with-bidirectional-stream)$/,
  ],
];

/** Ask it only of a call that `meteredApi` does not know. */
export function isUncountedCall(
  { method, url, websocket }: { method: string; url: Url; websocket: boolean },
): boolean {
  const path = method.toUpperCase() === "POST" || websocket
    ? CALLS.find(([host]) => host.test(url.host))?.[1]
    : undefined;
  return path !== undefined && broadReadings(url.path).some((segments) => path.test(`/${segments.join("/")}`));
}
