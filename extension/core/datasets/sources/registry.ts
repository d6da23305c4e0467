// A dataset in Harbor's registry, through Harbor's own client. Its `download` command would fetch every
// task and tell no revision, so the client is called from the Python that Harbor is installed in.
import path from "node:path";
import * as z from "zod";
import { EnvwrightError } from "../../errors/errors";
import { isInside, readJson, writeJson } from "../../files/files";
import { inScratchFolder, machineVariables, runHarborPython } from "../../harbor/program";
import { hideKey } from "../../util/secrets";
import { lastLines } from "../../util/text";
import { withoutCredentials } from "../address";
import { safePath } from "../archive/entries";
import { requireWithin } from "../limits";
import { isAtOrBelow, type Source, type SourceContext } from "../source";

const CLIENT = `
import asyncio, json, pathlib
from harbor.models.task.id import GitTaskId, PackageTaskId

async def describe(name):
    from harbor.registry.client.factory import RegistryClientFactory
    from harbor.registry.client.package import PackageDatasetClient
    client = PackageDatasetClient() if "/" in name else RegistryClientFactory.create()
    dataset = await client.get_dataset_metadata(name)
    return {"version": dataset.version, "tasks": [task.model_dump(mode="json") for task in dataset.task_ids]}

async def download(tasks, folder):
    from harbor.tasks.client import TaskClient
    ids = [(GitTaskId if "git_url" in task else PackageTaskId)(**task) for task in tasks]
    batch = await TaskClient().download_tasks(ids, output_dir=pathlib.Path(folder))
    return [{"folder": str(one.path), "commit": one.resolved_git_commit_id} for one in batch.results]

request = json.loads(pathlib.Path("request.json").read_bytes())
answer = asyncio.run((describe if "name" in request else download)(**request))
pathlib.Path("answer.json").write_text(json.dumps(answer))
`;

/** Which registry Harbor asks, and the user's key for it. No task runs here, so none can read them. */
const REGISTRY_VARIABLES = [
  "HARBOR_API_KEY",
  "HARBOR_SUPABASE_URL",
  "HARBOR_SUPABASE_PUBLISHABLE_KEY",
];
const EXACT_VERSION = /^(sha256:)?[0-9a-f]{40,64}$/;

/** Harbor also knows tasks by a path on this machine. A registry has no business naming those. */
const taskIdSchema = z.union([
  z.object({ git_url: z.string(), git_commit_id: z.string().nullable(), path: z.string() }),
  z.object({ org: z.string(), name: z.string(), ref: z.string().nullable() }),
]);
const datasetSchema = z.object({ version: z.string().nullable(), tasks: z.array(taskIdSchema) });
const downloadsSchema = z.array(z.object({ folder: z.string(), commit: z.string().nullable() }));

export async function openRegistry(
  { location, revision }: { location: string; revision?: string },
  { subfolder, scratch, operation: { signal } }: SourceContext,
): Promise<Source> {
  const name = revision ? `${location}@${revision}` : location;
  const dataset = await askHarbor({ name }, datasetSchema, name, signal);
  requireWithin("tasks", dataset.tasks.length);
  const ids = new Map<string, z.infer<typeof taskIdSchema>>();
  const versions = new Map<string, string>();
  for (const id of dataset.tasks) {
    const place = safePath("path" in id ? id.path : `${id.org}/${id.name}`);
    // Several repositories may have a task at one path.
    const task = ids.has(place) ? `${place}-${ids.size + 1}` : place;
    const version = "path" in id ? id.git_commit_id : id.ref;
    ids.set(task, id);
    if (version && EXACT_VERSION.test(version)) versions.set(task, version);
  }
  return {
    revision: dataset.version ?? undefined,
    tasks: [...ids.keys()].filter((task) => isAtOrBelow(subfolder, task)),
    versionOf: (task) => versions.get(task),
    async *unpack(wanted) {
      const [tasks, folder] = [[...wanted], path.join(scratch, "harbor")];
      const request = { tasks: tasks.map((task) => ids.get(task)), folder };
      const downloads = await askHarbor(request, downloadsSchema, name, signal);
      for (const [index, task] of tasks.entries()) {
        const one = downloads[index];
        if (!one || !isInside(folder, one.folder)) throw failed(name, `It did not give ${task}.`);
        // Only now is it known for a task that follows a branch.
        if (one.commit) versions.set(task, one.commit);
        yield { task, folder: one.folder };
      }
    },
  };
}

function askHarbor<T>(
  request: object,
  schema: z.ZodType<T>,
  name: string,
  signal: AbortSignal,
): Promise<T> {
  return inScratchFolder(async (folder) => {
    const variables = {
      ...machineVariables(),
      GIT_TERMINAL_PROMPT: "0",
      PYTHON_DOTENV_DISABLED: "1",
    };
    for (const one of REGISTRY_VARIABLES)
      if (process.env[one]) Object.assign(variables, { [one]: process.env[one] });
    await writeJson(path.join(folder, "request.json"), request);
    const { ok, output } = await runHarborPython(CLIENT, { folder, variables, signal });
    if (ok) return readJson(path.join(folder, "answer.json"), schema);
    const said = hideKey(output, process.env.HARBOR_API_KEY).replace(
      /\w+:\/\/[^\s']+/g,
      withoutCredentials,
    );
    throw failed(name, lastLines(said, 1), lastLines(said, 20));
  });
}

function failed(name: string, reason: string, detail?: string): EnvwrightError {
  return new EnvwrightError(
    "download-failed",
    `Harbor could not fetch ${name}: ${reason}`,
    "Check the name, the version and the network. A private dataset needs a login to Harbor.",
    { detail },
  );
}
