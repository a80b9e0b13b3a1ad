/** Each setting as a flag and as a variable. */
import { Option } from "commander";
import { userInfo } from "node:os";

const SETTINGS: [flag: string, description: string][] = [
  ["--home <dir>", "folder of the CA, the journal and the embedded database"],
  ["--database-url <url>", "Postgres server for the audit log, in place of the embedded one"],
  ["--llm-url <url>", "the judge's OpenAI-compatible endpoint; its key is CRABTRAP_LLM_KEY"],
  ["--llm-model <name>", "the judge's model"],
  ["--llm-options <json>", 'more fields for each call to the model, such as {"temperature":0}'],
  ["--judge-timeout <seconds>", "how long a request may wait for its verdict (default: 30)"],
  ["--judge-limit <calls>", "calls to the judge a minute for each agent (default: 1000)"],
  ["--ca-cert <file>", "a CA certificate of your own, in PEM"],
  ["--ca-key <file>", "that CA's private key, in PEM"],
  ["--upstream-ca <file>", "PEM certificates to trust for origins, the judge and the database, beside the system's"],
  ["--upstream-proxy <url>", "a parent proxy to reach origins through, as http://USER:PASSWORD@host:port"],
  ["--upstream-bypass <hosts>", "names, *.names and ranges to reach without the parent, separated by commas"],
  ["--otlp-endpoint <url>", "an OpenTelemetry collector to send each record to; its headers are CRABTRAP_OTLP_HEADERS"],
  ["--public-url <url>", "where people open the dashboard, for links in alerts and for single sign-on"],
];

export function settingOptions(): Option[] {
  return SETTINGS.map(([flag, description]) => {
    const option = new Option(flag, description);
    return option.env(`CRABTRAP_${option.name().toUpperCase().replaceAll("-", "_")}`);
  });
}

/** The name under which a change from the command line is logged. */
export function localUser(): string {
  return Deno.env.get("SUDO_USER") || Deno.env.get("USER") || userInfo().username;
}
