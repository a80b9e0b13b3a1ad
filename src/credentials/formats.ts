/** The credentials that can be told by their shape. */

export interface Format {
  kind: string;
  issuers: string[];
  /** Each has three characters or more. */
  prefixes: string[];
  /** One character of what follows the prefix. */
  alphabet: RegExp;
  min: number;
  /** A longer run is no credential where this equals `min`, and is cut here otherwise. */
  max: number;
  /** What the first characters after the prefix must match. */
  opening?: RegExp;
  /** Text before the prefix that makes it no leak. */
  notAfter?: RegExp;
  /** The prefix is the name of a setting, and the credential is its value. */
  named?: boolean;
}

const [ALNUM, WORD, URL_SAFE, DOTTED, HEX] = [/[A-Za-z\d]/, /\w/, /[\w-]/, /[\w.-]/, /[a-f\d]/];
const AWS = "*.amazonaws.com *.amazonaws.com.cn *.api.aws *.on.aws";
const GITHUB = "github.com *.github.com *.githubusercontent.com *.githubcopilot.com";
const GOOGLE = "*.googleapis.com accounts.google.com";
/** Registries are mirrored under every name, so their tokens go only to a host that an allow rule names. */
const REGISTRY = "";
const SLACK = "slack.com *.slack.com";

function format(
  kind: string,
  issuers: string,
  prefixes: string,
  alphabet: RegExp,
  [min, max = min]: number[],
  rest: Partial<Format> = {},
): Format {
  return { kind, issuers: issuers.match(/\S+/g) ?? [], prefixes: prefixes.split(" "), alphabet, min, max, ...rest };
}

// deno-fmt-ignore
export const FORMATS: Format[] = [
  format("AWS access key id", AWS, "AKIA ASIA", /[A-Z\d]/, [16], { notAfter: /(?:X-Amz-Credential|AWSAccessKeyId)(?:\W|%3D|%253D){1,8}$/i }),
  format("AWS secret key", AWS, "secret_access_key SECRET_ACCESS_KEY SecretAccessKey secretAccessKey aws_secret_key AWS_SECRET_KEY", /[A-Za-z\d+/]/, [40], { named: true }),
  format("GitHub token", GITHUB, "ghp_ gho_ ghu_ ghs_ ghr_", ALNUM, [36, 251]),
  format("GitHub fine-grained token", GITHUB, "github_pat_", WORD, [82, 244]),
  format("GitLab token", "gitlab.com *.gitlab.com", "glpat- gldt- glrt- glptt-", URL_SAFE, [20, 300]),
  format("Anthropic key", "*.anthropic.com", "sk-ant-api03- sk-ant-admin01- sk-ant-oat01- sk-ant-ort01-", URL_SAFE, [32, 200]),
  format("OpenAI key", "*.openai.com", "sk-proj- sk-svcacct- sk-admin-", URL_SAFE, [32, 250]),
  format("OpenRouter key", "openrouter.ai", "sk-or-v1-", HEX, [64]),
  format("OpenAI legacy key", "*.openai.com", "sk-", ALNUM, [48]),
  format("Google API key", GOOGLE, "AIza", URL_SAFE, [35]),
  format("Google access token", GOOGLE, "ya29.", DOTTED, [50, 2048]),
  format("Google client secret", GOOGLE, "GOCSPX-", URL_SAFE, [28]),
  format("Slack token", SLACK, "xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", /[A-Za-z\d-]/, [30, 250], { opening: /^\d+-/ }),
  format("Stripe key", "*.stripe.com", "sk_live_ sk_test_ rk_live_ rk_test_", ALNUM, [24, 247]),
  format("npm token", REGISTRY, "npm_", ALNUM, [36]),
  format("PyPI token", REGISTRY, "pypi-AgE", URL_SAFE, [50, 1000]),
  format("Hugging Face token", "huggingface.co *.huggingface.co *.huggingface.cloud", "hf_", ALNUM, [34]),
  format("Docker token", REGISTRY, "dckr_pat_", URL_SAFE, [27]),
  format("SendGrid key", "*.sendgrid.com *.sendgrid.net", "SG.", DOTTED, [66], { opening: /^[\w-]+$/ }),
  format("Groq key", "*.groq.com", "gsk_", ALNUM, [52]),
  format("xAI key", "*.x.ai", "xai-", ALNUM, [80]),
  format("Perplexity key", "*.perplexity.ai", "pplx-", ALNUM, [48]),
  format("Linear key", "*.linear.app", "lin_api_", ALNUM, [40]),
  format("Notion token", "*.notion.com", "ntn_", ALNUM, [46]),
  format("Shopify token", "*.myshopify.com", "shpat_ shpca_ shppa_ shpss_", HEX, [32]),
  format("DigitalOcean token", "*.digitalocean.com", "dop_v1_ doo_v1_", HEX, [64]),
  format("Databricks token", "*.databricks.com *.azuredatabricks.net", "dapi", HEX, [32]),
  format("Figma token", "*.figma.com", "figd_", URL_SAFE, [40, 200]),
];

/** The first characters, after the prefix, of the keys in GitHub's, Stripe's and Google's own examples. */
const DOCUMENTED = /^(?:16C7e42F292c6912|1B4a2e77838347a7|4eC39HqLyjWDarjt|BQokikJOvBiI2HlW|SyDaGmWKa4JsXZ-H)/;
const FILLER = /^(..?)\1{7}|([xX0])\2{11}/;
const WORDS = /^(?:[a-z]*[_-][a-z_-]*|[A-Z]*[_-][A-Z_-]*)$/;

export function isMadeToBeShown(body: string): boolean {
  return DOCUMENTED.test(body) || FILLER.test(body) || WORDS.test(body) || /example|placeholder|redacted/i.test(body);
}

/** The part of a credential that only says what it is, or "" for no known format. */
export function publicPrefix(value: string): string {
  const prefixes = FORMATS.flatMap(({ prefixes, named }) => named ? [] : prefixes);
  return prefixes.find((prefix) => value.startsWith(prefix)) ?? "";
}
