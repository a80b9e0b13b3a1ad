import assert from "node:assert/strict";
import * as fc from "fast-check";
import { NO_VAULT } from "../../src/credentials/vault.ts";
import { FoundSecrets } from "../../src/sandbox/secrets.ts";
import { credentialsInValue } from "../../src/sandbox/settings_text.ts";
import { StandIns } from "../../src/sandbox/stand_ins.ts";
import { tempFolder } from "../support/command.ts";
import { policyOf } from "../support/policy.ts";

const RANDOM = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6";
const GITHUB = `ghp_${RANDOM}`;
const lines = (text) => text.trim().split(/\n\s*/);
const isFound = (line) => credentialsInValue(...line.split(/=(.*)/s, 2), new Map()).length > 0;

/** What the command reads in a file with this content. */
function shown(content, { name = ".env", sandbox = {} } = {}) {
  using folder = tempFolder();
  const path = folder.write(name, content);
  const found = new FoundSecrets([path], policyOf({ sandbox }).sandbox);
  return new StandIns(found, NO_VAULT, new Uint8Array(32)).masked(path).content.toString();
}

Deno.test("a variable is a credential by its name or by its value", () => {
  const credentials = lines(`DB_PASSWORD=hunter2
    PGPASSWORD=postgres
    PASSWORD_DB=Summer2024!
    DB_PASSWORD2=Tr0ub4dor
    DATABASE_URL=postgres://u:ab/cd99Xy@h/db
    npmAuthIdent=me:horse
    MYSQL_PWD=secret
    NPM_TOKEN=abcdefgh
    AWS_SESSION_TOKEN=IQoJb3JpZ2luX2VjE
    AWS_ACCESS_KEY_ID=AKIA2E0A8F3B244C9986
    AZURE_OPENAI_KEY=0123456789abcdef0123456789abcdef
    client_secret=a b c
    BW_SESSION=${RANDOM}==
    SLACK_WEBHOOK_URL=https://hooks.test/a/b
    WALLET_MNEMONIC=test test test junk
    DATABASE_URL=postgres://app:hunter2@db/app
    SENTRY_DSN=https://0123456789abcdef0123456789abcdef@errors.test/1
    JAVA_OPTS=-Xmx1g -Dapi.token=${RANDOM}
    GIT_CONFIG_VALUE_0=Authorization: Basic ${RANDOM}
    X=${GITHUB}
    X=${RANDOM}`);

  assert.deepEqual(credentials.filter((line) => !isFound(line)), []);
});

Deno.test("the variables of an ordinary desktop, shell and CI job are no credentials", () => {
  const ordinary = lines(`PWD=/home/me/secret-project
    OLDPWD=/gone
    XDG_SESSION_TYPE=wayland
    XDG_SESSION_ID=2
    XDG_SESSION_DESKTOP=gnome
    DESKTOP_SESSION=ubuntu
    SESSION_MANAGER=local/pc:@/tmp/.ICE-unix/1234,unix/pc:/tmp/.ICE-unix/1234
    DBUS_SESSION_BUS_ADDRESS=unix:path=/run/user/1000/bus
    TERM_SESSION_ID=w0t0p0:1B9D6BCD-BBFD-4B2D-9B5D-AB8DFBBD4BED
    SSH_AUTH_SOCK=/tmp/ssh-XXXXaB3dE6/agent.1234
    XAUTHORITY=/run/user/1000/.mutter-Xwaylandauth.A1B2C3
    GIT_AUTHOR_NAME=Me
    GIT_ASKPASS=/usr/share/code/askpass.sh
    GIT_CONFIG_KEY_0=http.extraHeader
    GITHUB_SHA=3f786850e387550fdab836ed7e6dc881de23001b
    MAX_THINKING_TOKENS=32000
    CLAUDE_CODE_MAX_OUTPUT_TOKENS=64000
    TOKENIZERS_PARALLELISM=false
    KEYTIMEOUT=20
    AUTH_PROVIDER=keycloak
    TOKEN_EXPIRY=15m
    JWT_ALGORITHM=HS256
    DB_PASSWORD=$(pass show db)
    PACKAGE=http://localhost:4873/@acme/app
    PASSWORD_STORE_DIR=/home/me/.password-store
    GOOGLE_APPLICATION_CREDENTIALS=/etc/passwd
    AUTH_URL=https://login.test/authorize
    DATABASE_URL=postgres://app@localhost:5432/app
    LS_COLORS=rs=0:di=01;34:ln=01;36:*.key=01;31`);

  assert.deepEqual(ordinary.filter(isFound), []);
});

Deno.test("only the credentials in a file change, and keep their length and prefix", () => {
  const text =
    `\ufeff# Grüße\r\nPORT=3000\r\nexport A="${GITHUB}" # mine\r\nURL=redis://:hunter2@cache/0\r\nTOKEN=\${A}`;

  const masked = shown(text);

  assert.match(
    masked,
    /^\ufeff# Grüße\r\nPORT=3000\r\nexport A="ghp_\w{36}" # mine\r\nURL=redis:\/\/:\w{7}@cache\/0\r\nTOKEN=\$\{A\}$/,
  );
  assert.ok(!masked.includes(RANDOM) && !masked.includes("hunter2"));
});

Deno.test("a template keeps its made-up values, and sandbox.env keeps a setting", () => {
  assert.equal(shown("DB_PASSWORD=changeme", { name: ".env.example" }), "DB_PASSWORD=changeme");
  assert.ok(!shown(`A=${GITHUB}`, { name: ".env.example" }).includes(RANDOM));
  assert.match(
    shown("DB_PASSWORD=hunter2\nTOKEN=hunter3", { sandbox: { env: ["DB_PASSWORD"] } }),
    /hunter2\nTOKEN=(?!hunter)/,
  );
});

Deno.test("a file that is too large to search shows as empty", () => {
  assert.equal(shown(`${"#\n".repeat(600_000)}TOKEN=hunter2`), "");
});

Deno.test("no spelling of a setting lets its password through", async () => {
  const spelling = fc.tuple(
    fc.constantFrom("", "export ", "# ", "  ", "A='\n'\n", 'B="open\n'),
    fc.constantFrom("DB_PASSWORD", "apiKey", "secret", "x.token"),
    fc.constantFrom("=", " = ", ": "),
    fc.constantFrom("", '"', "'"),
    fc.stringMatching(/^[\w !%&(),./;<>?@|-]{0,12}$/),
    fc.constantFrom("", "\n", "\r\n", " # note\n"),
  );

  await fc.assert(
    fc.property(
      spelling,
      ([before, name, link, quote, noise, after]) =>
        !shown(`${before}${name}${link}${quote}x${noise}Zq7Mark${quote}${after}`).includes("Zq7Mark"),
    ),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("a file's key becomes a secret that locks no host, and opens none that is locked", () => {
  using folder = tempFolder();
  const path = folder.write(".env", `A=${GITHUB}`);
  const inFile = (content) => {
    const policy = policyOf(content);
    return new FoundSecrets([path], policy.sandbox).addTo(policy).secrets.filter(({ value }) => value === GITHUB);
  };

  assert.deepEqual(inFile({}).map(({ exclusive, hosts }) => [exclusive, hosts.includes("github.com")]), [[
    false,
    true,
  ]]);
  assert.deepEqual(inFile({ secrets: { MINE: { hosts: ["api.github.com"] } } }), []);
});

Deno.test("a plain word is hidden as a numbered password, in JSON and in .netrc", () => {
  assert.doesNotMatch(shown('DB_PASSWORD2="pa ss"'), /pa ss/);
  assert.doesNotMatch(shown('{"env":{"X_KEY":"horse98f7"}}', { name: ".mcp.json" }), /horse/);
  for (const text of ["machine a.test login me password horse", "machine a.test\n  password horse\n  login me"]) {
    assert.doesNotMatch(shown(text, { name: ".netrc" }), /horse/);
  }
});
