import { StatefulSet } from "kubernetes-models/apps/v1";
import { NetworkPolicy } from "kubernetes-models/networking.k8s.io/v1";
import { Service } from "kubernetes-models/v1";
import { strictEqual as equal, throws } from "node:assert";
import { parseAllDocuments } from "yaml";
import { crabtrap, testUnless } from "../support/command.ts";
import { freshDatabase, MISSING_SERVER } from "../support/postgres.ts";
import { deployed, IMAGE, machine } from "./machine.ts";

const manifests = parseAllDocuments(deployed("kubernetes.yaml")).map((document) => document.toJS());

Deno.test("the manifests fit Kubernetes' schemas", () => {
  const models = { StatefulSet, Service, NetworkPolicy };
  for (const manifest of manifests) new models[manifest.kind](manifest).validate();
  throws(() => new StatefulSet({ spec: { ...manifests[0].spec, replicas: "two" } }).validate(), /replicas/);
});

testUnless(MISSING_SERVER, "the image's command passes the probes with the StatefulSet's settings", async () => {
  const { containers: [container], volumes } = manifests[0].spec.template.spec;
  using root = await machine();
  await using database = await freshDatabase();
  await crabtrap(["ca", "init"], { home: `${root.path}/made` });
  const mount = container.volumeMounts.find(({ name }) => name === "ca").mountPath;
  for (const [made, key] of [["ca.pem", "tls.crt"], ["ca-key.pem", "tls.key"]]) {
    const file = root.write(`${mount}/${key}`, Deno.readFileSync(`${root.path}/made/${made}`));
    Deno.chmodSync(file, volumes.find(({ name }) => name === "ca").secret.defaultMode);
  }
  // A ConfigMap's files are links into a hidden folder.
  const policies = root.local("/etc/crabtrap/policies");
  Deno.mkdirSync(`${policies}/..data`);
  Deno.renameSync(`${policies}/agent.yaml`, `${policies}/..data/agent.yaml`);
  Deno.symlinkSync("..data/agent.yaml", `${policies}/agent.yaml`);

  await using proxy = await root.serve(IMAGE.command, {
    ...IMAGE.env,
    ...Object.fromEntries(container.env.map(({ name, value }) => [name, value])),
    CRABTRAP_DATABASE_URL: database.url,
    CRABTRAP_ADMIN_TOKEN: crypto.randomUUID(),
  });
  for (const probe of ["startupProbe", "livenessProbe", "readinessProbe"]) {
    equal(await proxy.status(container[probe].httpGet.path), 200);
  }
  await proxy.checkLogin();
  await proxy.checkStop();
});
