/** What the `github` preset takes. */
import * as z from "zod";
import { list } from "../policy/schema/parts.ts";
import { baseUrl } from "./parameters.ts";
import type { Preset } from "./presets.ts";
import template from "./yaml/github.yaml" with { type: "text" };

const repository = z.string().trim().overwrite((text) => text.replace(/\.git$/, ""))
  .regex(/^(?!.*\*\*)[\w*-][\w.*-]*\/(?!\.+$)[\w.*-]+$/, 'must be repositories, such as acme/app or "acme/*"');

const branch = z.string().trim().overwrite((text) => text.replace(/^refs\/heads\//, "")).regex(
  /^(?!refs\/|.*(?:\*\*|\.\.))[\w*][\w.*+@-]*(?:\/[\w*][\w.*+@-]*)*$/,
  'must be names of branches, such as "agent/*"',
);

/** github.com and GitHub's regional clouds have a host for each part; Enterprise Server has paths. */
function placesOf(web: string): Record<string, string> {
  const { hostname } = new URL(web);
  const hosted = hostname === "github.com" || hostname.endsWith(".ghe.com");
  const part = (name: string): string => hosted ? `https://${name}.${hostname}` : `${web}/${name}`;
  return {
    web,
    api: hosted ? part("api") : `${web}/api/v3`,
    graphql: `${part("api")}/graphql`,
    codeload: part("codeload"),
    raw: hostname === "github.com" ? "https://raw.githubusercontent.com" : part("raw"),
  };
}

/** github.com redirects a download to these, with a signature in the query. */
const STORES = ["objects", "release-assets", "github-cloud", "results-receiver.actions"];

/**
 * The fields that stay inside a repository, and the short ways out of it that `gh` takes. Under any other field, such
 * as `author`, a query gets only scalars, so it cannot reach another repository.
 */
const THROUGH = [
  "repository issue issues pullRequest pullRequests issueOrPullRequest node comments reviews latestReviews",
  "reviewThreads reviewRequests reactionGroups autoMergeRequest commits commit statusCheckRollup contexts checkSuite",
  "workflowRun defaultBranchRef ref refs baseRef object target history tree entries release releases latestRelease",
  "milestones labels createIssue createPullRequest addComment commentEdge createCommitOnBranch __type",
  "parent.owner parent.defaultBranchRef parent.repository requestedReviewer.organization projectItems.project",
  "projectItems.fieldValueByName projectCards.project projectCards.column closingIssuesReferences.repository.owner",
  "closedByPullRequestsReferences.repository.owner subIssues.repository blockedBy.repository blocking.repository",
  "headRepository.owner authors.user author.user committer.user addPullRequestReview",
].flatMap((line) => line.split(" "));

/** They spare the template a rule for each item. */
const LISTS = {
  suffix: [".git", ""],
  downloads: ["archive", "raw", "tarball", "zipball", "releases/download", "releases/latest/download"],
  login: ["", "user", "rate_limit", "meta"],
  objects: ["blobs", "trees", "commits"],
  posts: ["issues", "issues/{id}/comments", "pulls/{id}/comments", "pulls/{id}/comments/{id}/replies"],
};

const parts = (full: string): Record<string, string> => {
  const [owner, name] = full.split("/");
  return { full, owner, name, sample: full.replaceAll("*", "x") };
};

export const github: Preset = {
  template: template.replaceAll("$through", THROUGH.join(", ")),
  takes: z.strictObject({
    read: list(repository),
    write: list(repository),
    branches: list(branch).prefault(["agent/*"]),
    host: baseUrl.prefault("github.com"),
  }).refine(({ read, write }) => read.length + write.length > 0, 'needs repositories, such as "read: [acme/app]"')
    .transform(({ read, write, branches, host }) => ({
      at: [placesOf(host)],
      stores: host === "https://github.com" ? STORES : [],
      read: [...new Set([...read, ...write])].map(parts),
      write: write.map(parts),
      // With no branches, the rules that name them are left out.
      pushed: branches.length > 0 ? write.map(parts) : [],
      branches,
      // A `*` in a path stops at a slash, and one in a branch does not. Octokit escapes the slashes.
      paths: branches.map((name) => `heads/${name}`).flatMap((
        ref,
      ) => [ref.replace(/\*$/, "*/**"), ref.replaceAll("/", "%2F")]),
      ...LISTS,
    })),
  example: { read: ["acme/docs"], write: ["acme/app"] },
};
