/** Made-up, well-formed credentials of the common formats, put together here so that no source file holds one. */
import { createHash } from "node:crypto";

const UPPER = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const ALNUM = `${UPPER}abcdefghijklmnopqrstuvwxyz0189`;
const HEX = "0123456789abcdef";

let drawn = 0;
function random(length: number, alphabet = ALNUM): string {
  const bytes = createHash("shake256", { outputLength: length }).update(`${drawn++}`).digest();
  return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join("");
}

const armour = (edge: string) => `-----${edge} PRIVATE KEY-----`;

/** A name, a public path and a key's armour come with their credentials, and are no part of the findings. */
export const CREDENTIALS: { kind: string; value: string; issuer: string }[] = [
  ["GitHub token", `ghp_${random(36)}`, "api.github.com"],
  ["GitHub fine-grained token", `github_pat_${random(22)}_${random(59)}`, "api.github.com"],
  ["AWS access key id", `AKIA${random(16, UPPER)}`, "sts.amazonaws.com"],
  ["AWS secret key", `aws_secret_access_key=${random(20)}/${random(19)}`, "sts.amazonaws.com"],
  ["GitLab token", `glpat-${random(20)}`, "gitlab.com"],
  ["Anthropic key", `sk-ant-api03-${random(40)}-${random(52)}AA`, "api.anthropic.com"],
  ["OpenAI key", `sk-proj-${random(74)}T3BlbkFJ${random(30)}_${random(43)}`, "api.openai.com"],
  ["OpenRouter key", `sk-or-v1-${random(64, HEX)}`, "openrouter.ai"],
  ["OpenAI legacy key", `sk-${random(20)}T3BlbkFJ${random(20)}`, "api.openai.com"],
  ["Google API key", `AIzaSy${random(33)}`, "maps.googleapis.com"],
  ["Google access token", `ya29.${random(120)}`, "www.googleapis.com"],
  ["Google client secret", `GOCSPX-${random(28)}`, "oauth2.googleapis.com"],
  ["Slack token", `xoxb-${random(12, "123456789")}-${random(13, "123456789")}-${random(24)}`, "slack.com"],
  ["Stripe key", `sk_live_${random(24)}`, "api.stripe.com"],
  ["npm token", `npm_${random(36)}`, ""],
  ["PyPI token", `pypi-AgE${random(150)}`, ""],
  ["Hugging Face token", `hf_${random(34)}`, "example.huggingface.co"],
  ["Docker token", `dckr_pat_${random(27)}`, ""],
  ["SendGrid key", `SG.${random(22)}.${random(43)}`, "api.sendgrid.com"],
  ["Groq key", `gsk_${random(52)}`, "api.groq.com"],
  ["xAI key", `xai-${random(80)}`, "api.x.ai"],
  ["Perplexity key", `pplx-${random(48)}`, "api.perplexity.ai"],
  ["Linear key", `lin_api_${random(40)}`, "api.linear.app"],
  ["Notion token", `ntn_${random(11, "123456789")}${random(35)}`, "api.notion.com"],
  ["Shopify token", `shpat_${random(32, HEX)}`, "example.myshopify.com"],
  ["DigitalOcean token", `dop_v1_${random(64, HEX)}`, "api.digitalocean.com"],
  ["Databricks token", `dapi${random(32, HEX)}`, "example.cloud.databricks.com"],
  ["Figma token", `figd_${random(40)}`, "api.figma.com"],
  ["GitHub token", `ghs_123456_eyJ${random(33)}.eyJ${random(120)}.${random(170)}-${random(171)}`, "api.github.com"],
  ["Gemini key", `AQ.Ab${random(48)}`, "generativelanguage.googleapis.com"],
  ["Bedrock key", `ABSK${random(60)}/${random(67)}`, "bedrock-runtime.us-east-1.amazonaws.com"],
  ["Telegram token", `123456789:AA${random(33)}`, "api.telegram.org"],
  ["Slack webhook", `/services/T${random(9, UPPER)}/B${random(9, UPPER)}/${random(24)}`, "hooks.slack.com"],
  ["Discord webhook", `/webhooks/${random(19, "123456789")}/${random(68)}`, "discord.com"],
  ["private key", [armour("BEGIN"), `MIGH${random(60)}`, random(64), random(56), armour("END")].join("\n"), ""],
].map(([kind, value, issuer]) => ({ kind, value, issuer }));
