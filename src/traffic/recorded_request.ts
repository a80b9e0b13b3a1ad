import { BodyView, UnreadableBody } from "../request/body.ts";
import { hasPushType, recordedPush } from "../request/git/push.ts";
import { NotRecorded } from "../request/notes.ts";
import { type RequestView, sourceOf, spelledRequest } from "../request/view.ts";
import type { TrafficRecord } from "./file.ts";

/** The view of a past request. A record from the proxy is redacted, so it brings its own findings of credentials. */
export function recordedRequest(record: TrafficRecord): RequestView {
  const { method, url, headers, body = "", body_partial, leaks = [], code, notes, hosted, policy_hash } = record;
  const missing = (): Error =>
    notes?.unheld
      ? new UnreadableBody("it could not be read when it was sent", { streams: true })
      : new NotRecorded("the decision needs the whole body, and the record holds only its opening");
  const findings = { leaks, foreignCredential: code === "foreign_credential", notes, hosted };
  const push = policy_hash !== undefined && hasPushType(headers);
  const view = (push && recordedPush(body, !body_partial)) || (body_partial ? undefined : new BodyView(body, headers));
  const request = spelledRequest(method, url, headers, {
    read: view ? sourceOf(view).read : () => Promise.reject(missing()),
    findings: policy_hash === undefined ? undefined : findings,
  });
  request.job = record.facts ?? request.job;
  return request;
}
