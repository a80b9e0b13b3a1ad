/** Tells reads from writes by their names, for APIs that take any call as a GET or send all to one URL. */

const setOf = (words: string): Set<string> => new Set(words.split(" "));

const READS = setOf("get list read search find fetch describe lookup view show query check count download browse");
/** These are also common nouns, so they count only beside another word, or as the value of an action. */
const WRITES_IN_CALLS = setOf(
  "post put patch set add merge push run start stop close lock block move copy save upload import export " +
    "forward reply pin mark clear change apply assign answer leave join promote restrict share order charge",
);
const WRITES = setOf(
  "send create update delete del remove destroy drop purge erase wipe truncate edit modify insert write rename " +
    "replace reset revoke grant invite kick cancel approve reject publish unpublish deploy execute exec trigger " +
    "restart reboot shutdown terminate kill enable disable activate deactivate subscribe unsubscribe logout " +
    "transfer pay refund submit confirm restore rotate ban unban unlock unblock unpin toggle",
);

const RUN_TOGETHER = /^(?:send|create|update|delete|remove|destroy)(?!ing|ers)[a-z]{3,30}$/;

function wordsOf(name: string): string[] {
  return name.length > 100 ? [] : name.replace(/(?<=[a-z\d])(?=[A-Z])/g, " ").toLowerCase().match(/[a-z\d]+/g) ?? [];
}

const isWrite = (word: string): boolean => WRITES.has(word) || WRITES_IN_CALLS.has(word);

/** Such as `list`, `DescribeInstances` or `get_issue`, and not `get_or_create`. */
export function namesRead(name: string): boolean {
  const words = wordsOf(name);
  return READS.has(words[0]) && !words.some((word) => ["and", "or", "then", "out"].includes(word));
}

/** Such as `delete`, `sendMessage`, `user_remove`, `chat.postMessage` or `jobs:cancel`. */
export function namesWrite(name: string): boolean {
  const words = wordsOf(name.split(/[.:]/).at(-1)!);
  if (READS.has(words[0])) return !namesRead(words.join(" "));
  // Such as `create-a-repository`, which is the title of a page.
  if (words.length > 2 && name.includes("-")) return false;
  return /[.:]/.test(name) || words.length > 1
    ? isWrite(words[0]) || WRITES.has(words.at(-1)!)
    : WRITES.has(words[0]) || RUN_TOGETHER.test(name);
}

/** Such as `product/delete` or `core_user_delete_users`. */
export function mentionsWrite(name: string): boolean {
  return wordsOf(name).some((word) => WRITES.has(word));
}

/** Whether it names a call of either kind, so that another name in its place would be another call. */
export function namesCall(name: string): boolean {
  return namesRead(name.split(/[.:]/).at(-1)!) || namesWrite(name);
}
