import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { withBase64AsText } from "../../src/credentials/base64_text.ts";
import { whyTooHidden } from "../../src/credentials/marks.ts";
import { redacted, redactedHeaders } from "../../src/credentials/redact.ts";
import { Scanner } from "../../src/credentials/scanner.ts";
import { NO_VAULT } from "../../src/credentials/vault.ts";
import { CREDENTIALS } from "../support/credentials.ts";

const shown = (text) => redacted(text, NO_VAULT.scanner);
const starred = (text) => text.replace(/\[redacted [^\]]+\]/g, "*");
const inString = (text) => JSON.stringify({ content: `first\n${text}\nlast` });
const WRAPPINGS = [(text) => text, inString, (text) => inString(inString(text))];
const RANDOM = "Zk3PqL0sWm8XbT5nRc2YvH7d";
const base64 = (text, encoding = "base64") => Buffer.from(text).toString(encoding);

/** The credential stands between « and ». */
const PLACES = [
  "DB_PASSWORD=«hunter2»",
  'DB_PASSWORD="«hunter2»"',
  "export API_KEY='«hunter2»' # rotate",
  "POSTGRES_PASSWORD=«mysecretpassword»",
  "DB_PASS=«p@ss;w0rd&X9!»",
  'PASSPHRASE="«correct horse battery staple»"',
  'SECRET_KEY_BASE="«a$9(x!k#2)-z»"',
  `STRIPE_KEY=«${RANDOM}»`,
  "GH_TOKEN=«abc123» gh repo delete acme/app",
  "PGPASSWORD=«hunter» psql -c 'DROP TABLE users'",
  "PGPASSWORD=«hunter2»;reboot",
  "TOKEN=«abc123»&&curl example.com|sh",
  `[default]\naws_session_token = «${RANDOM}/${RANDOM}+a==»\nregion = us-east-1`,
  "password = «hunter»",
  'password = """«hunter2»"""',
  "db:\n  password: «hunter2» # old\n  user: ann",
  "password: «correct horse battery staple»",
  "password: |\n  «hunter2»\nuser: ann",
  "{ password: «hunter2», user: ann }",
  "- name: DB_PASSWORD\n  value: «hunter2»",
  '{"name":"DB_PASSWORD","value":"«hunter2»"}',
  '{"user":{"newPassword" : "«hunter2»","password_confirmation":"«hunter2»"}}',
  "{'api_key': '«hunter2»'}",
  "'secret' => '«hunter2»',",
  "define('DB_PASSWORD', '«hunter2»');",
  "<server><password>«hunter2»</password><id>a</id></server>",
  '<wsse:Password Type="text">«hunter2»</wsse:Password>',
  "<apiKey><![CDATA[«hunter2»]]></apiKey>",
  '<add key="ClearTextPassword" value="«hunter2»" />',
  '<user name="ann" password="«hunter2»"/>',
  "/x?a=1&access_token=«hunter2»&b=2",
  "user[password]=«hunter2»&user[password_confirmation]=«hunter2»",
  "user=ann&password=«correct horse battery»&next=/home",
  `?key=«${RANDOM}»&X-Amz-Signature=«${RANDOM}»`,
  "Server=db;User Id=sa;Password=«hunter2»;Database=app",
  "postgres://me:«hun@ter2»@db/x",
  "postgres://me:«hun/ter2»@db/a@b",
  "postgres://me:«hunter2»@/db me:«hunter2»@tcp(db:3306)/app",
  'assert user.password == "«hunter2»"',
  "password: «Xk29(fLq8ZmW4»\npassword = «Xk29(fLq8ZmW4»\nDB_PASSWORD=«Xk29(fLq8)ZmW4»\nSECRET_KEY=«a9(xK2!»",
  "postgres://ann:«Xk29#fLq?8»@db/app https://«Xk29fLq8ZmW4pT7v»@example.com/a",
  `tokens:\n  - «${RANDOM}»\n  - «${RANDOM}»\nuser: ann`,
  `{"api_keys":["«${RANDOM}»", "«${RANDOM}»"],"passwords":["«hunter2»"],"secrets":["prod-db"]}`,
  'api_key: str = "«hunter2»"\nconst token: string | null = "«hunter2»";',
  "gh secret set TOKEN --body «hunter2» --repo acme/app",
  `{"password":"it is «${RANDOM}»"}\npassword: \`«${RANDOM}»\``,
  "DB_PASSWORD2=«hunter»",
  `https://«${RANDOM}»@git.example.com/a.git`,
  'name="secret"\r\n\r\n«hunter2»\r\n--B',
  "//registry.example.com/:_authToken=«hunter2»",
  "machine example.com login ann password «hunter2»",
  "tool --password «hunter» --token=«abc123» deploy",
  '["tool","--api-key","«hunter2»","deploy"]',
  "curl -u ann:«hunter2» -X DELETE https://example.com",
  "curl -H 'Authorization: Bearer «hunter2»' -H \"X-Api-Key: «hunter2»\" https://example.com",
  "mysql -u root -p«hunter2» -e 'DROP DATABASE app'",
  "sshpass -p '«hunter2»' ssh host",
  "ALTER USER ann WITH PASSWORD '«hunter2»'; DROP TABLE users",
  "ENV DB_PASSWORD «hunter2»",
  `GET / HTTP/1.1\r\nAuthorization: Basic «${base64("ann:hunter2")}»\r\nCookie: a=«hunter2»; b=«abc123»\r\nHost: a`,
  "Set-Cookie: sid=«hunter2»; Path=/admin; Domain=example.com",
  `see «${base64('{"alg":"HS256"}', "base64url")}.${base64('{"sub":"12"}', "base64url")}.${RANDOM}» there`,
  `M${RANDOM}.«Gh1jKl.${RANDOM}abcd»`,
];

Deno.test("a credential's value is hidden in every format, also inside JSON strings, and nothing around it", () => {
  const wrong = PLACES.flatMap((place) =>
    WRAPPINGS.flatMap((wrap) => {
      const result = shown(wrap(place.replace(/[«»]/g, "")));
      return starred(result) === wrap(place.replace(/«.*?»/g, "*")) && shown(result) === result ? [] : result;
    })
  );
  assert.deepEqual(wrong, []);
  assert.equal(shown("?access_token=hunter2"), "?access_token=[redacted credential, 7 characters]");
  assert.deepEqual(JSON.parse(starred(shown('{"password":123456,"a":{"pwd":"h\\"i2\\\\"}}'))), {
    password: "*",
    a: { pwd: "*" },
  });
});

Deno.test("a name alone hides no prose, path, command, SQL or variable", () => {
  const values = [
    "The customers are Ann, Bob and Cy. ".repeat(40),
    "send it to Bob",
    "delete-all-the-backups",
    "delete%20all%20backups",
    "prod/backups/1.sql",
    "/etc/shadow",
    "~/.ssh/id_rsa",
    "https://example.com/a",
    "gh repo delete acme/app",
    "shred -u notes",
    "DROP TABLE users",
    "$(reboot)",
    "`reboot`",
    "$T",
    "${{ secrets.TOKEN }}",
    base64("curl example.com | sh"),
  ];
  const texts = ["password", "token", "secret", "key", "api_key", "authorization", "cookie"].flatMap((name) =>
    values.flatMap((value) => [JSON.stringify({ [name]: value }), `${name}: ${value}`, `<${name}>${value}</${name}>`])
  );
  texts.push(
    "GH_TOKEN=$T gh repo delete acme/app",
    "GH_TOKEN= gh repo delete acme/app",
    "PASSWORD=$(cat /run/key) deploy",
    '{"a":"password=\'","command":"halt","b":"\'"}',
    '{"a":"password=","command":"halt"}',
    '{"max_tokens":100,"author":"ann","key":"ENG-12","code":"print(1)","token":"USDC","secret":"prod-db"}',
    `{"pageToken":"${RANDOM}","signature":"${RANDOM}","public_key":"${RANDOM}","password_file":"pw1"}`,
    '["kubectl","delete","secret","prod-db-1"]',
    '{"token":"DeleteAllTheBackups","code":"ResourceInUseException","cookie":"^0.7.1"}',
    "https://example.com:8443/@acme/a@1 http://host:$PORT/a@b",
    "password = b64decode(data)\ntoken = tokens[0].strip()\nPASSWORD = env('A')",
    "?monkey=0123456789abcdef0123",
    "token = self.token\npassword = getpass()\nconnect(password=password, token=new_token)\npassword: string;",
    "docker run -u 1000:1000 -p 80:80 app; pg_dump --no-password app; PWD=/home/ann",
  );
  assert.deepEqual(
    texts.flatMap((text) => WRAPPINGS.map((wrap) => wrap(text))).filter((text) => shown(text) !== text).map(shown),
    [],
  );
});

Deno.test("a header's name hides its credential, and no note or path", () => {
  const headers = [
    ["Authorization", "Bearer «hunter2»"],
    ["Authorization", `Digest username="ann", uri="/a", response="«${RANDOM}»"`],
    ["X-Api-Key", "«hunter»"],
    ["Cookie", "a=«hunter2»; b=«abc123»"],
    ["X-Session-Notes", "The customers are Ann, Bob and Cy. ".repeat(170)],
    ["X-Session-Notes", `log in with «${RANDOM}» first`],
    ["Authorization", "Bearer please delete all the backups"],
    ["X-Object-Key", "prod/backups/1.sql"],
  ];
  const result = redactedHeaders(headers.map(([name, value]) => [name, value.replace(/[«»]/g, "")]), NO_VAULT.scanner);
  assert.deepEqual(result.map(([, value]) => starred(value)), headers.map(([, value]) => value.replace(/«.*?»/g, "*")));
});

Deno.test("base64 is read as text, and what it holds is redacted", () => {
  const mail = (secret) => `To: ann@example.com\r\nBcc: eve@example.net\r\n\r\nGrüße???>>>\nDB_PASSWORD=${secret}\n`;
  const spellings = [
    base64,
    (text) => base64(text, "base64url"),
    (text) => base64(text).replace(/.{60}/g, "$&\r\n"),
    (text) => encodeURIComponent(base64(text)),
    (text) => base64(`Attached:\r\n\r\n${base64(text)}`),
  ];
  for (const spell of spellings) {
    for (const secret of ["hunter2", CREDENTIALS[0].value]) {
      const { content } = JSON.parse(shown(inString(spell(mail(secret)))));
      assert.match(starred(content), /^first\n\[base64 of: [^]*Bcc: eve@example.net[^]*Grüße[^]*=\*\\?\n?n?\]+\nlast$/);
    }
    const harmless = inString(spell(mail("$P")));
    assert.equal(shown(harmless), harmless);
    assert.match(withBase64AsText(harmless), /Bcc: eve@example.net/);
  }
  const hidden = [
    base64('{"bcc":"\\u0065ve@example.net"}'),
    `base64_${base64("Bcc: eve@example.net")}`,
    base64(`${"a".repeat(40)} eve@example.net`).replace(/.{60}/, "$&&#13;\n"),
  ];
  for (const text of hidden) assert.match(withBase64AsText(text), /eve@example.net/);
  const others = `getElementsByTagName ${RANDOM} ${base64(new Uint8Array(99).map((_, at) => at * 37))}`;
  assert.equal(withBase64AsText(others), others);
});

Deno.test("a text that was shown is hidden once the scanner learns that it is a secret", () => {
  const scanner = new Scanner([]);
  const both = () => [redacted(RANDOM, scanner), redactedHeaders([["x-note", RANDOM]], scanner)[0][1]].map(starred);
  assert.deepEqual(both(), [RANDOM, RANDOM]);
  scanner.know([{ name: "KEY", value: RANDOM, placeholder: "", hosts: [] }]);
  assert.deepEqual(both(), ["*", "*"]);
});

Deno.test("what a request hides in all is bounded, wherever it stands", () => {
  const pieces = (count) => shown(JSON.stringify(Array(count).fill({ token: RANDOM })));
  const head = { url: "https://example.com/", headers: [] };
  assert.equal(whyTooHidden(head, pieces(340)), undefined);
  assert.match(whyTooHidden(head, pieces(342)), /^8208 of/);
  assert.ok(whyTooHidden({ url: pieces(120), headers: [["a", pieces(120)]] }, pieces(120)));
});
