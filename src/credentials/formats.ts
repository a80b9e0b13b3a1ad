/** The credentials that can be told by their shape: gitleaks' kinds that have a prefix. The tests try every row. */
import { ALNUM, type Alphabet, BASE64, DASHED, DIGITS, DOTTED, HEX, UPPER, URL_SAFE, WORD } from "./alphabets.ts";

export interface Format {
  kind: string;
  /** Empty where it is issued by servers of any name, as a registry's token is. */
  issuers: string[];
  /** Each has three characters or more. */
  prefixes: string[];
  /** Of what follows the prefix. */
  alphabet: Alphabet;
  min: number;
  max: number;
  /** A run past `max` is no credential. Otherwise it is cut there. */
  bounded: boolean;
  /** What the first characters after the prefix must be, and how many. */
  opening?: [Alphabet, number];
  /** What the character before the prefix must be. */
  after?: Alphabet;
  /** It is no leak as the value of one of these names, which are in lower case. */
  notUnder?: string[];
  /** The prefix is the name of a setting, and the credential is its value. */
  named?: boolean;
  /** The prefix and this many ids, each with a slash after it, are a public path. The credential follows them. */
  ids?: number;
  /** It logs in from a URL's path. */
  inPath?: boolean;
}

const AWS = "*.amazonaws.com *.amazonaws.com.cn *.api.aws *.on.aws";
const GITHUB = "github.com *.github.com *.githubusercontent.com *.githubcopilot.com models.github.ai ghcr.io";
const GOOGLE = "*.googleapis.com accounts.google.com";
const OPENAI = "*.openai.com chatgpt.com";
const SLACK = "slack.com *.slack.com";
const ANY_SERVER = "";

function format(
  kind: string,
  issuers: string,
  prefixes: string,
  alphabet: Alphabet,
  [min, max = min]: number[],
  rest: Partial<Format> = {},
): Format {
  const [hosts, bounded] = [issuers.match(/\S+/g) ?? [], min === max];
  return { kind, issuers: hosts, prefixes: prefixes.split(" "), alphabet, min, max, bounded, ...NO_TRAITS, ...rest };
}

/** Every format gets every key, since the scanner reads objects of one shape much faster. */
const NO_TRAITS = { opening: undefined, after: undefined, notUnder: undefined, named: false, ids: 0, inPath: false };

// deno-fmt-ignore
export const FORMATS: Format[] = [
  format("AWS access key id", AWS, "AKIA ASIA ABIA ACCA", UPPER, [16], { notUnder: ["x-amz-credential", "awsaccesskeyid"] }),
  format("AWS secret key", AWS, "secret_access_key SECRET_ACCESS_KEY SecretAccessKey secretAccessKey aws_secret_key AWS_SECRET_KEY", BASE64, [40], { named: true }),
  format("Bedrock key", AWS, "ABSK", BASE64, [100, 280], { bounded: true }),
  format("Bedrock key", AWS, "bedrock-api-key-", BASE64, [100, 4096]),
  format("GitHub token", GITHUB, "ghs_", DOTTED, [100, 4096]),
  format("GitHub token", GITHUB, "ghp_ gho_ ghu_ ghs_ ghr_", ALNUM, [36, 251]),
  format("GitHub fine-grained token", GITHUB, "github_pat_", WORD, [82, 244]),
  format("GitLab token", "gitlab.com *.gitlab.com", "glpat- gldt- glrt- glptt- glcbt- glft- glffct- glimt- glagent- gloas- glsoat- GR1348941", URL_SAFE, [20, 300]),
  format("Anthropic key", "*.anthropic.com claude.ai *.claude.com", "sk-ant-api03- sk-ant-admin01- sk-ant-oat01- sk-ant-ort01-", URL_SAFE, [32, 200]),
  format("OpenAI key", OPENAI, "sk-proj- sk-svcacct- sk-admin-", URL_SAFE, [32, 250]),
  format("OpenRouter key", "openrouter.ai", "sk-or-v1-", HEX, [64]),
  format("OpenAI legacy key", OPENAI, "sk-", ALNUM, [48]),
  format("Google API key", GOOGLE, "AIza", URL_SAFE, [35]),
  format("Gemini key", GOOGLE, "AQ.", URL_SAFE, [40, 200]),
  format("Google access token", GOOGLE, "ya29.", DOTTED, [50, 2048]),
  format("Google client secret", GOOGLE, "GOCSPX-", URL_SAFE, [28]),
  format("Slack token", SLACK, "xoxb- xoxp- xoxa- xoxr- xoxs- xoxo- xoxe- xapp-", DASHED, [27, 250], { opening: [DIGITS, 1] }),
  format("Slack webhook", "hooks.slack.com", "/services/T", ALNUM, [23, 26], { ids: 2, inPath: true, bounded: true }),
  format("Discord webhook", "discord.com *.discord.com discordapp.com", "/webhooks/", URL_SAFE, [60, 80], { ids: 1, inPath: true, bounded: true }),
  format("Telegram token", "api.telegram.org", ":AA", URL_SAFE, [32, 33], { after: DIGITS, inPath: true, bounded: true }),
  format("Stripe key", "*.stripe.com", "sk_live_ sk_test_ rk_live_ rk_test_ sk_prod_ rk_prod_", ALNUM, [24, 247]),
  format("npm token", ANY_SERVER, "npm_", ALNUM, [36]),
  format("PyPI token", ANY_SERVER, "pypi-AgE", URL_SAFE, [50, 1000]),
  format("RubyGems key", ANY_SERVER, "rubygems_", HEX, [48]),
  format("Clojars token", ANY_SERVER, "CLOJARS_", ALNUM, [60]),
  format("Docker token", ANY_SERVER, "dckr_pat_", URL_SAFE, [27]),
  format("Artifactory key", ANY_SERVER, "AKCp", ALNUM, [69]),
  format("Artifactory key", ANY_SERVER, "cmVmdGtu", ALNUM, [56]),
  format("Vault token", ANY_SERVER, "hvs. hvb.", URL_SAFE, [24, 1000]),
  format("OpenShift token", ANY_SERVER, "sha256~", URL_SAFE, [43]),
  format("Grafana token", ANY_SERVER, "glsa_", WORD, [41]),
  format("Grafana token", ANY_SERVER, "glc_eyJ", BASE64, [32, 400]),
  format("Sonar token", ANY_SERVER, "squ_ sqp_ sqa_", HEX, [40]),
  format("Sourcegraph token", ANY_SERVER, "sgp_", WORD, [40, 57]),
  format("Dynatrace token", ANY_SERVER, "dt0c01.", DOTTED, [89]),
  format("age key", ANY_SERVER, "AGE-SECRET-KEY-1", UPPER, [58]),
  format("Hugging Face token", "huggingface.co *.huggingface.co *.huggingface.cloud", "hf_ api_org_", ALNUM, [34]),
  format("Groq key", "*.groq.com", "gsk_", ALNUM, [52]),
  format("xAI key", "*.x.ai", "xai-", ALNUM, [80]),
  format("Perplexity key", "*.perplexity.ai", "pplx-", ALNUM, [48]),
  format("SendGrid key", "*.sendgrid.com *.sendgrid.net", "SG.", DOTTED, [66], { opening: [URL_SAFE, 20] }),
  format("Brevo key", "*.brevo.com *.sendinblue.com", "xkeysib-", DASHED, [81]),
  format("Linear key", "*.linear.app", "lin_api_", ALNUM, [40]),
  format("Notion token", "*.notion.com", "ntn_", ALNUM, [46]),
  format("Atlassian token", "*.atlassian.com *.atlassian.net bitbucket.org *.bitbucket.org", "ATATT3", URL_SAFE, [150, 250]),
  format("Figma token", "*.figma.com", "figd_", URL_SAFE, [40, 200]),
  format("Postman key", "*.getpostman.com *.postman.com", "PMAK-", DASHED, [59]),
  format("Typeform token", "*.typeform.com", "tfp_", WORD, [59]),
  format("Shopify token", "*.myshopify.com", "shpat_ shpca_ shppa_ shpss_", HEX, [32]),
  format("Square token", "*.squareup.com", "sq0atp-", URL_SAFE, [22, 60]),
  format("Shippo token", "*.goshippo.com", "shippo_live_ shippo_test_", HEX, [40]),
  format("EasyPost key", "*.easypost.com", "EZAK EZTK", ALNUM, [54]),
  format("Duffel token", "*.duffel.com", "duffel_live_ duffel_test_", URL_SAFE, [43]),
  format("DigitalOcean token", "*.digitalocean.com", "dop_v1_ doo_v1_ dor_v1_", HEX, [64]),
  format("Databricks token", "*.databricks.com *.azuredatabricks.net", "dapi", HEX, [32]),
  format("Heroku key", "*.heroku.com", "HRKU-", URL_SAFE, [36, 60]),
  format("Fly.io token", "*.fly.io *.machines.dev", "fo1_", URL_SAFE, [43]),
  format("Fly.io token", "*.fly.io *.machines.dev", "fm1a_ fm1r_ fm2_", BASE64, [100, 2048]),
  format("PlanetScale token", "*.planetscale.com *.psdb.cloud", "pscale_tkn_ pscale_oauth_ pscale_pw_", URL_SAFE, [32, 64]),
  format("Prefect key", "*.prefect.cloud", "pnu_", ALNUM, [36]),
  format("Doppler token", "*.doppler.com", "dp.pt.", ALNUM, [43]),
  format("1Password token", "*.1password.com *.1password.eu *.1password.ca", "ops_eyJ", BASE64, [250, 2048]),
  format("Sentry token", "sentry.io *.sentry.io", "sntryu_", HEX, [64]),
  format("Sentry token", "sentry.io *.sentry.io", "sntrys_eyJ", BASE64, [60, 500]),
  format("New Relic key", "*.newrelic.com", "NRAK-", ALNUM, [27]),
];

/** A Telegram token begins with its bot's id, which is public. */
const BOT_ID = /^\d{1,16}:AA/;

/** The part of a credential that only says what it is, or "" for no known format. */
export function publicPrefix(value: string): string {
  const prefixes = FORMATS.flatMap(({ prefixes, named, ids }) => named || ids ? [] : prefixes);
  return BOT_ID.exec(value)?.[0] ?? prefixes.find((prefix) => value.startsWith(prefix)) ?? "";
}
